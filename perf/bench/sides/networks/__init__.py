"""The sides that run whole networks, from a NumPy array to a NumPy array."""

from collections.abc import Callable

from ...cases import Array
from .. import Job, least_time


def network_job(infer: Callable[[], Array], load_seconds: float = 0, detail: str = "") -> Job:
    """No side holds two outputs at once, which would count towards its memory."""
    kept: list[Array] = []

    def run() -> None:
        kept.clear()
        kept.append(infer())

    run()
    return Job(least_time(run), lambda: kept[0], detail, load_seconds)
