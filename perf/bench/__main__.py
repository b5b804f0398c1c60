"""Times voxkern and its peers in turn on the same cores, checks their outputs, and prints the ratios."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import voxkern as vk

from . import cases, latency, networks, problems, report, turns
from .native import SideError
from .suites import Suites

SUITES = (
    "f32",
    "u8",
    "f16",
    "ncdhw",
    "copies",
    "latency",
    "interfaces",
    "networks",
    "scan",
    "operators",
    "scaling",
)
ON_LAYERS, ON_NETWORKS = {"f32", "u8", "f16", "ncdhw", "interfaces"}, {"networks", "scan", "scaling"}
PARTS = {"operators": ("operators", "commands"), "scaling": ("volume", "nodes")}
FULL, QUICK = turns.Pace(rounds=7, seconds=0.15), turns.Pace(rounds=3, seconds=0.03)
# Suites of many problems or of long ones.
BRIEF, SINGLE = turns.Pace(rounds=3, seconds=0.01), turns.Pace(rounds=1, seconds=0.01)
PACES = dict.fromkeys(("networks", "scan", "operators", "volume", "nodes"), BRIEF) | {"commands": SINGLE}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="perf/compare", description=__doc__)
    add = parser.add_argument
    add("--device", nargs="+", default=["opencl", "host"], help="default: opencl host")
    add("--suite", nargs="+", default=["f32"], choices=(*SUITES, "all"), help="default: f32")
    add(
        "--layers", type=Path, default=cases.NETWORK_LAYERS, help="default: ../shared/bench/conv3d-layers.tsv"
    )
    add("--only", type=re.compile, default="", metavar="REGEX", help="problems whose name or class matches")
    add("--algorithm", help="force our conv3d algorithm")
    add("--avx2", action="store_true", help="limit both sides to AVX2")
    add("--all-peers", action="store_true", help="add PyTorch, ONNX Runtime, ncnn and MNN to the f32 suite")
    add("--quick", action="store_true", help="fewer and shorter rounds")
    add("--json", type=Path, metavar="FILE", help="write all results")
    add("--chart", type=Path, metavar="FILE", help="draw the first suite, and networks, as .svg or .png")
    add(
        "--redraw",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="only draw the chart, from earlier --json files",
    )
    arguments = parser.parse_args()
    if "all" in arguments.suite:
        arguments.suite = SUITES
    if arguments.redraw and not arguments.chart:
        parser.error("--redraw needs --chart")
    if ON_NETWORKS.intersection(arguments.suite) and not networks.DEFINITIONS.is_file():
        parser.error(f"there is no {networks.DEFINITIONS}; SHARED_DIR says where to look")
    if not arguments.redraw and ON_LAYERS.intersection(arguments.suite) and not arguments.layers.is_file():
        parser.error(f"there is no {arguments.layers}; try --layers {os.path.relpath(cases.SECOND_LAYERS)}")
    return arguments


def describe_setting(arguments: argparse.Namespace) -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    setting = {
        "command": " ".join(["perf/compare", *sys.argv[1:]]),
        "CPU": f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores",
    }
    for name in arguments.device:
        info = vk.Device(name).info
        setting[name] = f"{info.description}; {info.driver}"
    return setting | {
        key: value for key, value in os.environ.items() if key.startswith(("VOXKERN_", "POCL_"))
    }


def list_cases(suite: str, layers: Path) -> Sequence[cases.Case]:
    if suite in ON_LAYERS:
        return cases.read_layers(layers)
    lists: dict[str, Sequence[cases.Case]] = {
        "copies": cases.read_copies(),
        "networks": networks.NETWORKS,
        "scan": [networks.MESHNET],
        "operators": problems.all_problems(),
        "commands": problems.one_of_each(),
        "volume": networks.GROWING,
        "nodes": networks.CHAINS,
    }
    return lists[suite]


def run_suite(suite: str, arguments: argparse.Namespace) -> list[report.Table]:
    listed = list_cases(suite, arguments.layers)
    chosen = [case for case in listed if any(map(arguments.only.search, (case.name, case.kind)))]
    untuned = arguments.layers.name != cases.NETWORK_LAYERS.name
    matches_for = getattr(Suites(arguments.avx2, untuned, arguments.all_peers, arguments.algorithm), suite)
    matches = [match for device in arguments.device for match in matches_for(device)]
    if not chosen:
        print(f"\n{suite}: no problem matches '{arguments.only.pattern}'")
        return []
    networks.export_missing(case for case in chosen if isinstance(case, networks.Network))
    pace = PACES.get(suite, FULL)
    if arguments.quick:
        pace = SINGLE if suite in PACES else QUICK
    return turns.compare(suite, matches, chosen, pace)


def draw(path: Path, tables: Sequence[report.Table], note: str) -> None:
    from . import chart  # matplotlib is slow to import

    groups = []
    for suite in dict.fromkeys((tables[0].suite, "networks")):
        if own := [table for table in tables if table.suite == suite]:
            groups.append([table for table in own if table.baseline == own[0].baseline])
    chart.draw(path, groups, note)


def main() -> int:
    arguments = parse_arguments()
    if arguments.redraw:
        saved = [report.read_json(path) for path in arguments.redraw]
        draw(arguments.chart, [table for _, tables in saved for table in tables], saved[0][0]["CPU"])
        return 0
    if arguments.avx2:
        os.environ["VOXKERN_CPU"] = "avx2"
    setting = describe_setting(arguments)
    print("\n".join(f"{key}: {value}" for key, value in setting.items()), flush=True)
    tables: list[report.Table] = []
    latencies: list[report.Latency] = []
    for suite in (part for name in arguments.suite for part in PARTS.get(name, (name,))):
        if suite == "latency":
            latencies = [entry for device in arguments.device for entry in latency.measure(device)]
            print("\nlatency", *(entry.text() for entry in latencies), sep="\n", flush=True)
            continue
        for table in run_suite(suite, arguments):
            tables.append(table)
            print(f"\n{table.text()}", flush=True)
    if arguments.json:
        report.write_json(arguments.json, setting, tables, latencies)
    if arguments.chart and tables:
        draw(arguments.chart, tables, setting["CPU"])
    return int(any(table.failed for table in tables))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (vk.Error, SideError) as error:
        sys.exit(f"perf/compare: {error}")
