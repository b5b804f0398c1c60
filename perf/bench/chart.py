"""The ratios of some tables over the same problems, as one bar chart."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .report import Table

COLOURS = ("#1f6fb2", "#e8912d", "#4c9a52", "#8d5fb0")
BACKDROP = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def draw(path: Path, tables: Sequence[Table], note: str) -> None:
    """One panel for each class, best first. The path's suffix chooses the format."""
    first, thickness = tables[0], 0.8 / len(tables)
    ranked = sorted(first.rows, key=lambda row: -(row.ratio or 0))
    classes = {kind: [row.name for row in ranked if row.kind == kind] for kind in first.means()}
    figure = Figure(
        figsize=(8, 1.2 + 0.13 * len(ranked) * len(tables) + 0.4 * len(classes)), layout="constrained"
    )
    heights = [len(names) for names in classes.values()]
    panels = figure.subplots(len(classes), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for panel, (kind, names) in zip(panels, classes.items(), strict=True):
        for i, table in enumerate(tables):
            ratios = {row.name: row.ratio or 0 for row in table.rows}
            bars = panel.barh(
                [place + (i + 0.5) * thickness - 0.4 for place in range(len(names))],
                [ratios[name] for name in names],
                thickness,
                color=COLOURS[i % len(COLOURS)],
                label=f"{table.subject}, geometric mean {table.means().get(kind, 0):.2f}",
            )
            panel.bar_label(bars, fmt="%.1f", padding=2, fontsize=7, bbox=BACKDROP)
        panel.axvline(1, color="black", linewidth=0.8, zorder=0)
        panel.set_yticks(range(len(names)), names, fontsize=8)
        panel.set_ylim(len(names) - 0.4, -0.6)
        panel.set_title(kind, loc="left", fontsize=10, fontweight="bold")
        panel.legend(loc="lower right", frameon=False, fontsize=8)
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel(note, fontsize=8)
    figure.suptitle(f"{first.suite}: speed as a multiple of {first.baseline} {first.baseline_version}")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "voxkern"}):
        figure.savefig(path, dpi=130)
