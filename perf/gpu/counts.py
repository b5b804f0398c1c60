#!/usr/bin/env python3
"""Count what the GPU kernels need, without a GPU. These are counts, not timings.

registers   from NVIDIA's and AMD's compilers; needs clang-15, libclc-15 and ptxas
work        loads and multiplies, from Oclgrind; needs the Python package on PYTHONPATH
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PHONE_REGISTERS, MOST_LOADS, MOST_MULTIPLIES = 64, 0.375, 1 / 3

CLANG = [
    "clang-15",
    "-x",
    "cl",
    "-cl-std=CL1.2",
    "-D__OPENCL_VERSION__=120",
    "-O3",
    "-w",
    f"-I{ROOT}/kernels",
]
LINK = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]
NVIDIA = ["-target", "nvptx64--nvidiacl", "-march=sm_80", *LINK, "/usr/lib/clc/nvptx64--nvidiacl.bc"]
NVIDIA += ["-Xclang", "-target-feature", "-Xclang", "+ptx70", "-DDOT_DP4A"]
AMD = ["-target", "amdgcn--amdhsa", "-mcpu=gfx1030", "-nogpulib", *LINK, "/usr/lib/clc/amdgcn--amdhsa.bc"]
AMD += ["-DNATIVE_HALF", "-DDOT_KHR", "-Ddot_acc_sat_4x8packed_ss_int(a,b,c)=__builtin_amdgcn_sdot4(a,b,c,1)"]

TYPES = {
    "f32": "-DTYPE=0 -DSHIFTED=0",
    "f16": "-DTYPE=1 -DSHIFTED=0",
    "8-bit": "-DTYPE=2 -DSHIFTED=0",
    "shifted": "-DTYPE=2 -DSHIFTED=1",
}


@dataclass(frozen=True)
class Program:
    title: str
    file: str
    defines: str
    types: tuple[str, ...] = tuple(TYPES)
    for_phones: bool = False

    def options(self, type_name: str) -> list[str]:
        return f"{self.defines} {TYPES[type_name]} -DOFFSET_BITS={32 if self.for_phones else 64}".split()


def product_programs() -> Iterator[Program]:
    table = (ROOT / "host/ops/conv3d/gpu/gemm_plan.c").read_text()
    for tiled, families, shape in re.findall(r"\{(true|false), (.*), \{([\d, ]+)\}\},", table):
        voxels, channels, _, load, rows, columns = map(int, shape.split(","))
        block = f"-DROWS={rows} -DCOLUMNS={columns}"
        if tiled == "true":
            block += f" -DWARPS_DOWN={voxels // (8 * rows)} -DWARPS_ACROSS={channels // (4 * columns)}"
            yield Program(f"tiled {voxels}x{channels}", "conv3d_tiled", block)
            yield Program(f"tensor {voxels}x{channels}", "conv3d_tiled", f"{block} -DMMA", tuple(TYPES)[1:])
        else:
            title, block = f"direct {rows}x{columns}, {load}-bit loads", f"{block} -DLOAD_WORDS={load // 32}"
            yield Program(title, "conv3d_blocked", block, for_phones=families != "FAMILY(DESKTOP)")


def programs() -> list[Program]:
    unshifted = tuple(TYPES)[:3]
    return [
        *dict.fromkeys(product_programs()),
        Program("depthwise", "conv3d_depthwise", "", unshifted, for_phones=True),
        Program("Winograd F(4,3)", "conv3d_winograd", "-DTILE=4 -DBAND=6", ("f32",)),
        Program(
            "Winograd F(4,3), for Mali", "conv3d_winograd", "-DTILE=4 -DBAND=2", ("f32",), for_phones=True
        ),
        Program("Winograd F(2,3)", "conv3d_winograd", "-DTILE=2 -DBAND=4", ("f32", "f16"), for_phones=True),
        Program("finish", "conv3d_finish", "", unshifted, for_phones=True),
        Program("unfold", "conv3d_unfold", "", ("f32",), for_phones=True),
        Program("copy", "copy", "-DUNIT=4 -DHAS_PARTS=0", ("f32",), for_phones=True),
    ]


def output_of(command: list[str], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        sys.exit(f"{' '.join(command)}\n{done.stdout}")
    return done.stdout


def largest(pattern: str, text: str) -> int:
    """Over the kernels of a program."""
    return max(map(int, re.findall(pattern, text)))


@dataclass(frozen=True)
class Usage:
    registers: int
    spilled: int  # bytes of a work-item that are in memory

    def __str__(self) -> str:
        return f"{self.registers:4} {self.spilled:5}"


def assemble(ptx: Path, *options: str) -> Usage:
    report = output_of(["ptxas", "-arch=sm_90", "-v", *options, str(ptx), "-o", os.devnull])
    return Usage(largest(r"Used (\d+) registers", report), largest(r"(\d+) bytes stack frame", report))


def compile_for_amd(source: list[str]) -> Usage:
    code = output_of([*CLANG, *AMD, *source, "-S", "-o", "-"])
    if "s_swappc" in code:
        sys.exit(f"{source[0]} calls a function that libclc lacks, which spoils the count")
    return Usage(
        largest(r"\.vgpr_count: +(\d+)", code), largest(r"\.private_segment_fixed_size: (\d+)", code)
    )


def measure_registers(program: Program, type_name: str) -> tuple[str, bool]:
    """A line of the table, and whether nothing spills unless it is forced to."""
    source = [f"{ROOT}/kernels/gpu/{program.file}.cl", *program.options(type_name)]
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "kernel.ptx")
        output_of([*CLANG, *NVIDIA, *source, "-S", "-o", str(ptx)])
        nvidia = assemble(ptx)
        capped = assemble(ptx, f"-maxrregcount={PHONE_REGISTERS}").spilled if program.for_phones else "-"
    amd = None if "-DMMA" in program.defines else compile_for_amd(source)
    line = f"{program.title:28} {type_name:8} {nvidia}  {amd or '-'!s:>10}  {capped:>8}"
    return line, not nvidia.spilled and not (amd and amd.spilled)


def count_registers(only: re.Pattern[str]) -> bool:
    print("Registers and spilled bytes of a work-item")
    print(f"{'':37} {'sm_90':>10}  {'gfx1030':>10}  spilled on sm_90 within {PHONE_REGISTERS} registers")
    jobs = [(program, name) for program in programs() if only.search(program.title) for name in program.types]
    clean = True
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for line, fits in pool.map(lambda job: measure_registers(*job), jobs):
            print(line, flush=True)
            clean &= fits
    print(f"no spills: {'met' if clean else 'MISSED'}\n")
    return clean


# No padding, which would save loads.
CHANNELS, OUTPUT, TAPS = 32, (4, 8, 8), 27
CONVOLVE = f"""
import sys, numpy as np, voxkern as vk
dtype, algorithm = sys.argv[1:]
x = np.ones((1, *(n + 2 for n in {OUTPUT}), {CHANNELS}), dtype)
quant = vk.Quant(x=(1.0, 0), w=(1.0, 0), y=(1.0, 0)) if dtype == "int8" else None
device = vk.Device("opencl")
w = np.ones((3, 3, 3, {CHANNELS}, {CHANNELS}), dtype)
vk.conv3d(device.tensor(x), w, quant=quant, algorithm=algorithm).numpy()
"""


@dataclass
class Work:
    tensor_bytes: int = 0  # of the input and the weights
    terms: int = 0  # biases and scales, which alone are read with vload4
    multiplies: int = 0


def simulate(family: str, dtype: str, algorithm: str) -> Work:
    driver = next(Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so"))
    settings = {"OCL_ICD_VENDORS": str(driver), "OCLGRIND_INST_COUNTS": "1", "VOXKERN_FAMILY": family}
    report = output_of([sys.executable, "-c", CONVOLVE, dtype, algorithm], os.environ | settings)
    kernels = re.findall(r"executed for kernel '(?:conv3d|winograd)_\w+':\n(.*?)\n\n", report, re.S)
    work = Work()
    for times, instruction in re.findall(r"([\d,]+) - (.*)", "\n".join(kernels)):
        count = int(times.replace(",", ""))
        if size := re.match(r"load global \(([\d,]+) bytes", instruction):
            work.tensor_bytes += int(size[1].replace(",", ""))
        elif "read_imageui" in instruction:
            work.tensor_bytes += 16 * count
        elif "vload4" in instruction:
            work.terms += 4 * count
        elif "fmul" in instruction:
            lanes = re.search(r"\.v(\d+)f32", instruction)
            work.multiplies += count * int(lanes[1] if lanes else 1)
    return work


def count_work(only: re.Pattern[str]) -> bool:
    print(f"For each multiply-add of a direct 3x3x3 sum, from {CHANNELS} channels to {CHANNELS}")
    direct = math.prod(OUTPUT) * TAPS * CHANNELS**2
    sizes = {"float32": 4, "float16": 2, "int8": 1}
    cases = [("mali", dtype, "gpu_direct,channels=8,load=64,parts=1") for dtype in sizes]
    cases += [("adreno", dtype, "gpu_image,channels=8,parts=1") for dtype in sizes]
    cases += [("mali", "float32", "gpu_winograd,tile=4"), ("mali", "float16", "gpu_winograd,tile=2")]
    met = True
    for family, dtype, algorithm in (case for case in cases if only.search(case[2])):
        work = simulate(family, dtype, algorithm)
        if "winograd" in algorithm:
            count, most, what = work.multiplies / direct, MOST_MULTIPLIES, "multiplies"
        else:
            count, most = work.tensor_bytes / sizes[dtype] / direct, MOST_LOADS
            what = f"inputs and weights loaded, and {work.terms / direct:.4f} biases and scales"
        met &= 0 < count <= most
        verdict = "met" if 0 < count <= most else "MISSED"
        print(
            f"{family:7} {dtype:8} {algorithm:38} {count:.4f} {what}; target {most:.3f}: {verdict}",
            flush=True,
        )
    return met


def main() -> int:
    counters = {"registers": count_registers, "work": count_work}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", nargs="?", choices=counters, help="default: both")
    parser.add_argument(
        "--only", type=re.compile, default="", metavar="REGEX", help="kernels whose name matches"
    )
    arguments = parser.parse_args()
    results = [count(arguments.only) for name, count in counters.items() if arguments.what in (name, None)]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
