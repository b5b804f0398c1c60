#!/usr/bin/env python3
"""Estimate the speed of the NEON inner loops with llvm-mca, and count their spills.

Run it as ./dev neon. It compiles the kernels as the aarch64 build does, and takes the loop of each one's
largest tile. The figures come from LLVM's scheduling models, in which every load hits the cache.
"""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MCA = "llvm-mca-15"
TARGET_CPU, OTHER_CPU = "neoverse-n2", "cortex-a55"
TARGET_SHARE = 0.8
ITERATIONS = 200


@dataclass(frozen=True)
class Loop:
    title: str
    source: str
    multiply_add: tuple[str, ...]
    products: int  # for each such instruction
    has_target: bool = True


LOOPS = [
    Loop("f32, direct", "conv3d_direct_neon.c", ("fmla",), 4),
    Loop("f32, Winograd", "conv3d_winograd_neon.c", ("fmla",), 4),
    Loop("f32, planar", "conv3d_planar_neon.c", ("fmla",), 4),
    Loop("8-bit, planar", "conv3d_planar_8bit_neon_dot.c", ("sdot",), 16),
    Loop("8-bit, direct", "conv3d_direct_8bit_neon_dot.c", ("sdot",), 16),
    Loop("8-bit, no dot product", "conv3d_direct_8bit_neon.c", ("smull", "sadalp"), 4, has_target=False),
]


def assembly_of(build: Path, source: str) -> str:
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(entry for entry in entries if Path(entry["file"]).name == source)
    command = shlex.split(entry["command"])
    command[command.index("-o") + 1] = "-"
    return subprocess.check_output([*command, "-S"], cwd=entry["directory"], text=True)


def inner_loops(assembly: str, function: str) -> Iterator[list[str]]:
    """Each run of instructions, in `function` or a clone of it, that ends by branching to its own start."""
    for body in re.findall(rf"^{function}(?:\.[\w.]+)?:$(.*?)^\t\.size", assembly, re.MULTILINE | re.DOTALL):
        for label, block in re.findall(r"^(\.L\d+):$(.*?)(?=^\.L\d+:|\Z)", body, re.MULTILINE | re.DOTALL):
            instructions = re.findall(r"^\t(\w.*)$", block, re.MULTILINE)
            for end, instruction in enumerate(instructions):
                if instruction.endswith(label):
                    yield instructions[: end + 1]


def simulate(instructions: list[str], cpu: str, figure: str) -> float:
    command = [MCA, "-mtriple=aarch64", f"-mcpu={cpu}", f"-iterations={ITERATIONS}"]
    report = subprocess.check_output(command, input="\n".join(instructions), text=True)
    return float(re.findall(rf"{figure}:\s+([\d.]+)", report)[0])


def estimate(build: Path, loop: Loop) -> bool:
    """Print one row of the table, and return whether the loop meets the target."""

    def multiply_adds(instructions: list[str]) -> list[str]:
        return [line for line in instructions if line.startswith(loop.multiply_add)]

    body = max(inner_loops(assembly_of(build, loop.source), "multiply"), key=lambda b: len(multiply_adds(b)))
    arithmetic = multiply_adds(body)
    spills = sum(bool(re.search(r"\[sp\b", line)) for line in body)
    shares, cells = {}, []
    for cpu in (TARGET_CPU, OTHER_CPU):
        cycles = simulate(body, cpu, "Total Cycles") / ITERATIONS
        shares[cpu] = simulate(arithmetic, cpu, "Block RThroughput") / cycles
        cells.append(f"{shares[cpu]:.0%} ({len(arithmetic) * loop.products / cycles:.1f})")
    print(f"| {loop.title} | {len(arithmetic)} of {len(body)} | {spills} | {' | '.join(cells)} |")
    return not loop.has_target or (spills == 0 and shares[TARGET_CPU] >= TARGET_SHARE)


def main() -> int:
    build = Path(sys.argv[1])
    print("Estimates: the share of the model's multiply-add rate (products per cycle).\n")
    print(f"| Loop | Multiply-adds among instructions | Stack accesses | {TARGET_CPU} | {OTHER_CPU} |")
    print("|---|---|---|---|---|")
    met = [estimate(build, loop) for loop in LOOPS]
    if all(met):
        return 0
    print(f"\nA loop spills, or is below {TARGET_SHARE:.0%} on {TARGET_CPU}.")
    return 1


if __name__ == "__main__":
    sys.exit(main())
