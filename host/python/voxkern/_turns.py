"""One call at a time on a model or a segmenter, whose reports last only until its next call."""

import os
import threading
import weakref

from ._library import Error


class Turns:
    """A lock that names a call from inside a callback, where a plain one would hang."""

    def __init__(self) -> None:
        self.reset()
        _all.add(self)

    def reset(self) -> None:
        self._lock, self._taken = threading.RLock(), False

    def __enter__(self) -> None:
        self._lock.acquire()
        if self._taken:
            self._lock.release()
            raise Error("a progress callback must not use the model that is running")
        self._taken = True

    def __exit__(self, *_: object) -> None:
        self._taken = False
        self._lock.release()


_all: weakref.WeakSet[Turns] = weakref.WeakSet()


def _forget_other_threads() -> None:
    for turns in _all:
        turns.reset()


os.register_at_fork(after_in_child=_forget_other_threads)
