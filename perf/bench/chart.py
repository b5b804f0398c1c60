"""The ratios of some tables as one bar chart."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .report import Table

COLOURS = ("#1f6fb2", "#e8912d", "#4c9a52", "#8d5fb0")
BACKDROP = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def _draw_panel(panel: Axes, tables: Sequence[Table], kind: str, names: Sequence[str]) -> None:
    thickness = 0.8 / len(tables)
    for i, table in enumerate(tables):
        ratios = {row.name: row.ratio or 0 for row in table.rows}
        mean = f", geometric mean {table.means().get(kind, 0):.2f}" if len(names) > 1 else ""
        bars = panel.barh(
            [place + (i + 0.5) * thickness - 0.4 for place in range(len(names))],
            [ratios[name] for name in names],
            thickness,
            color=COLOURS[i % len(COLOURS)],
            label=table.subject + mean,
        )
        panel.bar_label(bars, fmt="%.1f", padding=2, fontsize=7, bbox=BACKDROP)
    panel.axvline(1, color="black", linewidth=0.8, zorder=0)
    panel.set_yticks(range(len(names)), names, fontsize=8)
    panel.set_ylim(len(names) - 0.4, -0.6)
    title = f"{tables[0].suite}, {kind}: beside {tables[0].baseline} ({tables[0].baseline_version})"
    panel.set_title(title, loc="left", fontsize=9, fontweight="bold")
    if len(names) > 1:
        panel.legend(loc="lower right", frameon=False, fontsize=8)
    panel.spines[["top", "right"]].set_visible(False)


def draw(path: Path, groups: Sequence[Sequence[Table]], note: str) -> None:
    """A group's tables share their problems. Each class has a panel. The suffix chooses the format."""
    contents = []
    for tables in groups:
        ranked = sorted(tables[0].rows, key=lambda row: -(row.ratio or 0))
        contents += [
            (tables, kind, [row.name for row in ranked if row.kind == kind]) for kind in tables[0].means()
        ]
    heights = [len(tables) * len(names) for tables, _, names in contents]
    figure = Figure(figsize=(8, 1.2 + 0.13 * sum(heights) + 0.4 * len(contents)), layout="constrained")
    panels = figure.subplots(len(contents), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for panel, content in zip(panels, contents, strict=True):
        _draw_panel(panel, *content)
    panels[-1].set_xlabel(note, fontsize=8)
    figure.suptitle("voxkern's speed as a multiple of its peers'")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "voxkern"}):
        figure.savefig(path, dpi=130)
