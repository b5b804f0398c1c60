"""Results, as text and as JSON."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

_SCALES = {"ms": 1e3, "MB": 1e-6}


@dataclass(frozen=True)
class Target:
    means: dict[str, float] = field(default_factory=dict)  # the least geometric mean of each class
    floor: float | None = None  # the least ratio of any row
    limit: float | None = None  # the most that any row may cost us


@dataclass
class Row:
    name: str
    kind: str
    cost: float | None = None  # seconds or bytes
    baseline_cost: float | None = None
    ratio: float | None = None  # the baseline's cost over ours; None if a side did not run
    error: float | None = None  # how far the outputs differ
    detail: str = ""
    failed: bool = False  # we did not run, or the outputs differ too much
    disturbed: bool = False  # other programs used the cores meanwhile


def _verdict(value: float, target: float | None) -> str:
    return "" if target is None else f"  target {target:g}: {'met' if value >= target else 'MISSED'}"


@dataclass
class Table:
    """Our speed or memory beside a baseline's, over a list of problems."""

    suite: str
    subject: str
    baseline: str
    baseline_version: str = ""
    target: Target = field(default_factory=Target)
    rows: list[Row] = field(default_factory=list)
    unit: str = "ms"  # in which it shows costs

    @property
    def title(self) -> str:
        return f"{self.suite}: {self.subject} / {self.baseline}"

    @property
    def failed(self) -> bool:
        return any(row.failed for row in self.rows)

    def means(self) -> dict[str, float]:
        ratios: dict[str, list[float]] = {}
        for row in self.rows:
            if row.ratio:
                ratios.setdefault(row.kind, []).append(row.ratio)
        return {kind: statistics.geometric_mean(values) for kind, values in ratios.items()}

    def summary(self) -> list[str]:
        lines = [
            f"{mean:7.2f}  geometric mean of {kind}{_verdict(mean, self.target.means.get(kind))}"
            for kind, mean in self.means().items()
        ]
        if ranked := sorted((row.ratio, row.name) for row in self.rows if row.ratio):
            lines.append(
                f"{ranked[0][0]:7.2f}  worst, {ranked[0][1]}{_verdict(ranked[0][0], self.target.floor)}"
            )
        if self.target.limit and (costs := [(row.cost, row.name) for row in self.rows if row.cost]):
            most, name = max(costs)
            scale, verdict = _SCALES[self.unit], "met" if most <= self.target.limit else "MISSED"
            goal = f"target {self.target.limit * scale:g}: {verdict}"
            lines.append(f"{most * scale:7.0f}  {self.unit} at most, {name}  {goal}")
        if left_out := len(self.rows) - len(ranked):
            lines.append(f"{'':7}  {left_out} of {len(self.rows)} did not run")
        if disturbed := sum(row.disturbed for row in self.rows):
            lines.append(f"{'':7}  {disturbed} of {len(self.rows)} were disturbed by other programs")
        if failures := [row.name for row in self.rows if row.failed]:
            lines.append(f" FAILED  {', '.join(failures)}")
        return lines

    def _cost_text(self, cost: float | None) -> str:
        shown = (cost or 0) * _SCALES[self.unit]
        return f"{shown:9.{4 if shown < 100 else 1}f}" if cost else f"{'-':>9}"

    def text(self) -> str:
        """Worst first."""
        width = max((len(row.name) for row in self.rows), default=0)
        lines = [
            f"{self.title} {self.baseline_version}",
            f"  ratio  {'name':{width}}  {'class':10}   ours, {self.unit}   base, {self.unit}  {'error':>7}",
        ]
        for row in sorted(self.rows, key=lambda row: row.ratio or 0):
            costs = [self._cost_text(cost) for cost in (row.cost, row.baseline_cost)]
            ratio = f"{row.ratio:7.2f}" if row.ratio else f"{'-':>7}"
            error = f"{'-':>7}" if row.error is None else f"{row.error:7.1g}"
            detail = "FAILED " * row.failed + "(disturbed) " * row.disturbed + row.detail
            lines.append("  ".join([ratio, f"{row.name:{width}}", f"{row.kind:10}", *costs, error, detail]))
        return "\n".join(line.rstrip() for line in [*lines, "", *self.summary()])


@dataclass
class Latency:
    name: str
    seconds: float
    limit: float | None

    def text(self) -> str:
        unit, scale = ("us", 1e6) if self.seconds < 1e-3 else ("s", 1)
        line = f"{self.seconds * scale:7.3g} {unit:2}  {self.name}"
        if self.limit is None:
            return line
        verdict = "met" if self.seconds < self.limit else "MISSED"
        return f"{line}  target {self.limit * scale:g} {unit}: {verdict}"


def write_json(
    path: Path, setting: dict[str, str], tables: Sequence[Table], latencies: Sequence[Latency] = ()
) -> None:
    results = {
        "setting": setting,
        "tables": [asdict(table) | {"means": table.means()} for table in tables],
        "latencies": [asdict(latency) for latency in latencies],
    }
    path.write_text(json.dumps(results, indent=1) + "\n")


def read_json(path: Path) -> tuple[dict[str, str], list[Table]]:
    results = json.loads(path.read_text())
    for table in results["tables"]:
        del table["means"]
        table |= {"target": Target(**table["target"]), "rows": [Row(**row) for row in table["rows"]]}
    return results["setting"], [Table(**table) for table in results["tables"]]
