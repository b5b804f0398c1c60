"""Runs the sides of a comparison in turn.

Each side has a process of its own, which is stopped between its turns: thread pools spin for a while after
their work, and would take the cores from the next side.
"""

import importlib
import math
import multiprocessing
import os
import re
import resource
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple
from unittest import mock

import numpy as np

from .cases import Array, Case
from .native import SideError
from .report import Row, Table, Target
from .sides import TOO_LONG_TO_REPEAT, Job

DISTURBANCE = 0.25  # of one core


@dataclass(frozen=True)
class Side:
    label: str
    module: str  # in sides/
    options: dict[str, Any] = field(default_factory=dict, compare=False)  # for the module's prepare()
    environment: dict[str, str] = field(default_factory=dict, compare=False)
    compiles: bool = False  # into a cache on disk, which an earlier process must fill


@dataclass(frozen=True)
class Match:
    subject: Side
    baseline: Side | tuple[Side, ...]  # of several, the best counts, and the first that ran checks the output
    # Of the difference between their outputs, perhaps by the case; None if they compute different things.
    tolerance: float | Callable[[Any], float] | None
    target: Target = field(default_factory=Target)
    measure: Literal["time", "memory", "load"] = "time"
    work: float = 1  # the subject's, as a multiple of the baseline's
    covers: Callable[[Any], bool] = lambda case: True

    @property
    def baselines(self) -> tuple[Side, ...]:
        return self.baseline if isinstance(self.baseline, tuple) else (self.baseline,)


@dataclass(frozen=True)
class Pace:
    rounds: int
    seconds: float  # of one side's turn


class Turn(NamedTuple):
    least: float  # the time of the fastest run
    duration: float
    lost: float  # the CPU time of other programs meanwhile


@dataclass
class Outcome:
    output: Path
    turns: list[Turn] = field(default_factory=list)
    detail: str = ""
    failure: str = ""
    load_seconds: float = 0
    peak_memory: int = 0

    @property
    def times(self) -> list[float]:
        return [turn.least for turn in self.turns]

    def costs(self, measure: str) -> list[float]:
        return (
            self.times
            if measure == "time"
            else [self.peak_memory if measure == "memory" else self.load_seconds]
        )


def _peak_memory() -> int:
    """Resident bytes, of this process or else of the largest program that it ran."""
    own = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return 1024 * (resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss or int(own))


def _cpu_ticks(process: int) -> int:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    user, system = 11, 12
    return int(fields[user]) + int(fields[system])


def _others_cpu_time(job: Job) -> float:
    """What all but this process and its children have spent on the cores that the benchmark may use."""
    cores = {f"cpu{core}" for core in os.sched_getaffinity(os.getppid())}
    lines = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    user, nice, system, steal = 1, 2, 3, 8
    ticks = sum(int(line[i]) for line in lines if line[0] in cores for i in (user, nice, system, steal))
    if job.process:  # os.times() counts only children that have ended
        ticks -= _cpu_ticks(job.process)
    return ticks / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


class _Server:
    """What a side's process does on request."""

    job: Job

    def __init__(self, side: Side) -> None:
        self.side = side

    def version(self) -> str:
        return str(importlib.import_module(f".sides.{self.side.module}", __package__).version())

    def prepare(self, case: Case) -> tuple[str, float]:
        module = importlib.import_module(f".sides.{self.side.module}", __package__)
        job: Job = module.prepare(case, **self.side.options)
        self.job = job
        return job.detail, job.load_seconds

    def time(self, seconds: float) -> Turn:
        start, others = time.perf_counter(), _others_cpu_time(self.job)
        least = self.job.time(seconds)
        return Turn(least, time.perf_counter() - start, _others_cpu_time(self.job) - others)

    def finish(self, path: Path) -> int:
        peak = _peak_memory()
        np.save(path, self.job.output())
        del self.job
        return peak


def _serve(side: Side, connection: Connection) -> None:
    # In a group of its own, a stopped process is hung up on when its parent dies.
    os.setpgrp()
    # Some peers print their progress.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    server = _Server(side)
    while True:
        try:
            request, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send(getattr(server, request)(*arguments))
        except Exception as error:  # one side's refusal must not end the run
            connection.send(SideError(f"{side.label}: {error}"))


class _Worker:
    def __init__(self, side: Side) -> None:
        self.side = side
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(self.side, theirs))
        with mock.patch.dict(os.environ, self.side.environment), theirs:
            self.process.start()

    def ask(self, request: str, *arguments: object) -> Any:
        assert self.process.pid is not None
        os.kill(self.process.pid, signal.SIGCONT)
        try:
            self.connection.send((request, arguments))
            answer = self.connection.recv()
        except (EOFError, ConnectionError):
            self.close()
            status = self.process.exitcode
            self._start()
            raise SideError(f"{self.side.label}: ended with status {status}") from None
        os.kill(self.process.pid, signal.SIGSTOP)
        if isinstance(answer, SideError):
            raise answer
        return answer

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _start_afresh(workers: Sequence[_Worker], case: Case) -> None:
    """So that a process's memory and load time are those of this case alone, with a warm cache."""
    for worker in workers:
        if worker.side.compiles:
            with suppress(SideError):  # which will come again
                worker.ask("prepare", case)
        worker.restart()
        worker.ask("version")


def _play(workers: Sequence[_Worker], case: Case, pace: Pace, folder: Path) -> dict[Side, Outcome]:
    outcomes = {worker.side: Outcome(folder / f"{i}.npy") for i, worker in enumerate(workers)}
    for step in ("prepare", *["time"] * pace.rounds, "finish"):
        for worker, outcome in zip(workers, outcomes.values(), strict=True):
            try:
                if outcome.failure:
                    continue
                if step == "prepare":
                    outcome.detail, outcome.load_seconds = worker.ask(step, case)
                elif step == "finish":
                    outcome.peak_memory = worker.ask(step, outcome.output)
                elif outcome.times and outcome.times[-1] > TOO_LONG_TO_REPEAT:
                    outcome.turns.append(outcome.turns[-1])
                else:
                    outcome.turns.append(worker.ask(step, pace.seconds))
            except SideError as error:
                outcome.failure = str(error)
    return outcomes


def difference(found: Array, expected: Array) -> float:
    """Relative L2 for floats, and the largest difference for integers."""
    if found.shape != expected.shape:
        return math.inf
    error = np.subtract(found, expected, dtype=np.float32).ravel()
    if expected.dtype.kind != "f":
        return float(np.abs(error).max())
    scale = expected.astype(np.float32, copy=False).ravel()
    return math.sqrt(np.einsum("i,i", error, error) / np.einsum("i,i", scale, scale))


def _judge(case: Case, match: Match, outcomes: dict[Side, Outcome]) -> Row:
    ours = outcomes[match.subject]
    ran = [side for side in match.baselines if not outcomes[side].failure]
    if ours.failure or not ran:
        detail = ours.failure or outcomes[match.baselines[0]].failure
        return Row(case.name, case.kind, detail=detail, failed=bool(ours.failure))
    best = min(ran, key=lambda side: min(outcomes[side].costs(match.measure)))
    theirs = outcomes[best]
    own_costs, their_costs = ours.costs(match.measure), theirs.costs(match.measure)
    ratio = match.work * statistics.median(t / o for o, t in zip(own_costs, their_costs, strict=True))
    row = Row(case.name, case.kind, min(own_costs), min(their_costs), ratio, detail=ours.detail)
    if len(match.baselines) > 1:
        row.detail = f"{row.detail} {best.label} {theirs.detail}".strip()
    turns = ours.turns + theirs.turns
    lost, duration = sum(turn.lost for turn in turns), sum(turn.duration for turn in turns)
    row.disturbed = match.measure != "memory" and lost > DISTURBANCE * duration
    if match.tolerance is not None:
        row.error = difference(*(np.load(o.output, mmap_mode="r") for o in (ours, outcomes[ran[0]])))
        row.failed = not row.error <= (
            match.tolerance(case) if callable(match.tolerance) else match.tolerance
        )
    return row


def _empty_table(suite: str, match: Match, versions: dict[Side, str]) -> Table:
    *others, last = (side.label for side in match.baselines)
    return Table(
        suite if match.measure == "time" else f"{suite}, {match.measure}",
        match.subject.label,
        f"the faster of {', '.join(others)} and {last}" if others else last,
        ", ".join(versions[side] for side in match.baselines),
        match.target,
        unit="MB" if match.measure == "memory" else "ms",
    )


def compare(suite: str, matches: Sequence[Match], cases: Iterable[Case], pace: Pace) -> list[Table]:
    """A ratio is the median over the rounds of the baseline's least time over the subject's."""
    sides = dict.fromkeys(side for match in matches for side in (match.subject, *match.baselines))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        workers = [stack.enter_context(closing(_Worker(side))) for side in sides]
        versions = {worker.side: worker.ask("version") for worker in workers}
        tables = [_empty_table(suite, match, versions) for match in matches]
        for case in cases:
            if any(match.measure != "time" for match in matches):
                _start_afresh(workers, case)
            outcomes = _play(workers, case, pace, folder)
            for table, match in zip(tables, matches, strict=True):
                if match.covers(case):
                    table.rows.append(_judge(case, match, outcomes))
    return [table for table in tables if table.rows]
