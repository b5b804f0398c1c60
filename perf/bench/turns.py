"""Runs the sides of a comparison in turn.

Each side has a process of its own, which is stopped between its turns: thread pools spin for a while after
their work, and would take the cores from the next side.
"""

import importlib
import math
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple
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


@dataclass(frozen=True)
class Match:
    subject: Side
    baseline: Side
    tolerance: float | None  # of the difference between their outputs; None if they compute different things
    target: Target = field(default_factory=Target)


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

    @property
    def times(self) -> list[float]:
        return [turn.least for turn in self.turns]


def _others_cpu_time() -> float:
    """What all but this process and its children have spent on the cores that the benchmark may use."""
    cores = {f"cpu{core}" for core in os.sched_getaffinity(os.getppid())}
    lines = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    user, nice, system, steal = 1, 2, 3, 8
    ticks = sum(int(line[i]) for line in lines if line[0] in cores for i in (user, nice, system, steal))
    return ticks / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


class _Server:
    """What a side's process does on request."""

    job: Job

    def __init__(self, side: Side) -> None:
        self.side = side

    def version(self) -> str:
        return str(importlib.import_module(f".sides.{self.side.module}", __package__).version())

    def prepare(self, case: Case) -> str:
        module = importlib.import_module(f".sides.{self.side.module}", __package__)
        job: Job = module.prepare(case, **self.side.options)
        self.job = job
        return job.detail

    def time(self, seconds: float) -> Turn:
        start, others = time.perf_counter(), _others_cpu_time()
        least = self.job.time(seconds)
        return Turn(least, time.perf_counter() - start, _others_cpu_time() - others)

    def finish(self, path: Path) -> None:
        np.save(path, self.job.output())
        del self.job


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

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def _play(workers: Sequence[_Worker], case: Case, pace: Pace, folder: Path) -> dict[Side, Outcome]:
    outcomes = {worker.side: Outcome(folder / f"{i}.npy") for i, worker in enumerate(workers)}
    for step in ("prepare", *["time"] * pace.rounds, "finish"):
        for worker, outcome in zip(workers, outcomes.values(), strict=True):
            try:
                if outcome.failure:
                    continue
                if step == "prepare":
                    outcome.detail = worker.ask(step, case)
                elif step == "finish":
                    worker.ask(step, outcome.output)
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


def _judge(case: Case, match: Match, ours: Outcome, theirs: Outcome) -> Row:
    if ours.failure or theirs.failure:
        return Row(case.name, case.kind, detail=ours.failure or theirs.failure, failed=bool(ours.failure))
    ratio = statistics.median(t / o for o, t in zip(ours.times, theirs.times, strict=True))
    row = Row(case.name, case.kind, min(ours.times), min(theirs.times), ratio, detail=ours.detail)
    turns = ours.turns + theirs.turns
    row.disturbed = sum(turn.lost for turn in turns) > DISTURBANCE * sum(turn.duration for turn in turns)
    if match.tolerance is not None:
        row.error = difference(np.load(ours.output, mmap_mode="r"), np.load(theirs.output, mmap_mode="r"))
        row.failed = not row.error <= match.tolerance
    return row


def compare(suite: str, matches: Sequence[Match], cases: Iterable[Case], pace: Pace) -> list[Table]:
    """A ratio is the median over the rounds of the baseline's least time over the subject's."""
    sides = dict.fromkeys(side for match in matches for side in (match.subject, match.baseline))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        workers = [stack.enter_context(closing(_Worker(side))) for side in sides]
        versions = {worker.side: worker.ask("version") for worker in workers}
        tables = [
            Table(suite, m.subject.label, m.baseline.label, versions[m.baseline], m.target) for m in matches
        ]
        for case in cases:
            outcomes = _play(workers, case, pace, folder)
            for table, match in zip(tables, matches, strict=True):
                table.rows.append(_judge(case, match, outcomes[match.subject], outcomes[match.baseline]))
    return tables
