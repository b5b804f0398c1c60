"""Times voxkern on a GPU beside cuDNN, checks their outputs against each other, and prints the ratios."""

import argparse
import math
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench import cases, networks, report, turns
from bench.cases import Layer
from bench.report import Target
from bench.suites import F16_TOLERANCE, F32_TOLERANCE, NETWORK_TOLERANCE
from bench.turns import Match, Side

PACE = turns.Pace(rounds=3, seconds=0.03)
FILLING_MULTIPLY_ADDS, MOST_ELEMENTS, LARGEST_BATCH = 3e10, 1 << 25, 256
TF32_TOLERANCE = 2e-3


def filling(layer: Layer) -> Layer:
    """The layer with a batch that keeps a large GPU busy."""
    outputs = math.prod(layer.output) * layer.cout
    elements = max(outputs, math.prod(layer.input) * layer.cin)
    n = min(
        math.ceil(FILLING_MULTIPLY_ADDS / (outputs * layer.terms)), MOST_ELEMENTS // elements, LARGEST_BATCH
    )
    return replace(layer, n=max(n, layer.n))


def ours(label: str, **options: object) -> Side:
    return Side(label, "ours", {"device": "opencl", "algorithm": None} | options)


def matches(torch_device: str) -> Iterator[Match]:
    def peer(label: str, **options: object) -> Side:
        name = "cuDNN" if torch_device == "cuda" else f"PyTorch on {torch_device}"
        return Side(f"{name} {label}", "cudnn", {"device": torch_device} | options)

    # cuDNN's own Winograd and FFT kernels are less exact than a direct sum.
    yield Match(ours("f32"), peer("f32"), 5 * F32_TOLERANCE, Target({"dense3": 1.5, "other": 0.8}))
    yield Match(ours("f32"), peer("TF32", tf32=True), TF32_TOLERANCE)
    half = Target({"dense3": 0.5, "other": 0.5})
    yield Match(ours("f16", dtype="float16"), peer("f16", dtype="float16"), F16_TOLERANCE, half)


def compare_networks(chosen: list[networks.Network], torch_device: str) -> list[report.Table]:
    """Both sides start and end with NumPy arrays, so the transfers count."""
    networks.export_missing(chosen)
    peer = Side(f"PyTorch f32 on {torch_device}", "networks.pytorch", {"device": torch_device})
    match = Match(Side("f32", "networks.ours", {"device": "opencl"}), peer, NETWORK_TOLERANCE)
    return turns.compare("networks", [match], chosen, PACE)


def tune(layers: list[Layer]) -> None:
    for dtype in ("f32", "f16"):
        problems = [layer.problem for layer in layers]
        subprocess.run(["voxkern", "tune", "--device", "opencl", "--type", dtype, *problems], check=True)


def compare_layers(layers: list[Layer], torch_device: str, tunes: bool) -> list[report.Table]:
    filled = list(map(filling, layers))
    if tunes:
        tune(layers + filled)
    convolutions = list(matches(torch_device))
    return [
        *turns.compare("as listed", convolutions, layers, PACE),
        *turns.compare("large batches", convolutions, filled, PACE),
    ]


def compare_copies(copies: list[cases.Copy], torch_device: str) -> list[report.Table]:
    target = Target(dict.fromkeys(("upsample3d", "tile", "stack", "unstack"), 0.85))
    match = Match(ours("copies"), Side("device copy", "cudnn", {"device": torch_device}), None, target)
    return turns.compare("copies", [match], copies, PACE) if copies else []


def main() -> int:
    parser = argparse.ArgumentParser(prog="perf/gpu/run bench", description=__doc__)
    parser.add_argument("layers", type=Path)
    parser.add_argument(
        "--only", type=re.compile, default="", metavar="REGEX", help="matching names or classes"
    )
    parser.add_argument(
        "--networks", action="store_true", help="whole networks in place of layers and copies"
    )
    parser.add_argument("--tune", action="store_true", help="run voxkern tune on the layers first")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write all results")
    parser.add_argument("--torch-device", default="cuda", help="cpu tries the command without a GPU")
    arguments = parser.parse_args()

    def wanted(case: cases.Case) -> bool:
        return any(map(arguments.only.search, (case.name, case.kind)))

    if arguments.networks:
        tables = compare_networks(list(filter(wanted, networks.NETWORKS)), arguments.torch_device)
    else:
        layers = list(filter(wanted, cases.read_layers(arguments.layers)))
        tables = compare_layers(layers, arguments.torch_device, arguments.tune) if layers else []
        tables += compare_copies(list(filter(wanted, cases.read_copies())), arguments.torch_device)

    print(*(table.text() for table in tables), "Summary: our speed as a multiple of theirs", sep="\n\n")
    for table in tables:
        print(table.title, *table.summary(), sep="\n")
    if arguments.json:
        report.write_json(arguments.json, {"command": " ".join(sys.argv)}, tables)
    return int(any(table.failed for table in tables))


if __name__ == "__main__":
    sys.exit(main())
