"""Progress callbacks, and with them Ctrl-C: Python runs signal handlers only when it gets control."""

import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from types import GeneratorType
from typing import Any, TypeAlias

from . import _structs as structs
from ._arguments import wrong

Progress: TypeAlias = Callable[[float], object] | None

# ctypes discards what a callback raises, and a plain function would meet KeyboardInterrupt on entry, before
# any `try`. So C resumes a generator, which waits inside its `try`.
CALLBACK = structs.ProgressCallback(GeneratorType.send)


def needs_listener(progress: Progress) -> bool:
    """Only the main thread hears signals. Others would wait for the GIL at each layer in vain."""
    return progress is not None or threading.current_thread() is threading.main_thread()


@dataclass
class _State:
    progress: Progress = None
    raised: BaseException | None = None


def _listen(state: _State) -> Generator[bool, float, None]:
    goes_on = True
    while True:
        try:
            while True:
                done = yield goes_on
                goes_on = state.raised is None and (
                    state.progress is None or state.progress(done) is not False
                )
        except GeneratorExit:
            return
        except BaseException as error:
            state.raised, goes_on = error, False


class Listener:
    """`user` goes to C with CALLBACK. It serves one call at a time."""

    def __init__(self) -> None:
        self._state = _State()
        self.user = _listen(self._state)
        next(self.user)

    def call(self, progress: Progress, function: Callable[..., None], *arguments: Any) -> None:
        """Calls C, and raises what `progress` or a signal handler raised meanwhile."""
        if progress is not None and not callable(progress):
            raise wrong("progress", progress, "a function of the share that is done")
        state = self._state
        state.progress = progress
        try:
            function(*arguments)
        except Exception:
            if state.raised is None:
                raise
        finally:
            raised, state.progress, state.raised = state.raised, None, None
        if raised is not None:
            try:
                raise raised
            finally:
                del raised  # or its traceback would hold the arrays of the call in a cycle
