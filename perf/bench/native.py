"""Compiles the benchmark's C files, and runs programs."""

import os
import subprocess
from pathlib import Path

from .cases import PERF

BUILD = Path(os.environ.get("BUILD_DIR", PERF.parent / "build")).absolute()


class SideError(Exception):
    """One side of a comparison cannot run."""


def output_of(command: list[str], **environment: str) -> str:
    result = subprocess.run(command, env=os.environ | environment, input="", capture_output=True, text=True)
    if result.returncode:
        raise SideError(result.stderr.strip() or f"{command[0]} ended with status {result.returncode}")
    return result.stdout


def compile_c(source: Path, *options: str, dependency: Path | None = None) -> Path:
    """`dependency` is a shared library to link. A file is compiled again when either has changed."""
    product = BUILD / "perf" / source.stem
    inputs = [source] if dependency is None else [source, dependency]
    if not product.exists() or product.stat().st_mtime < max(path.stat().st_ctime for path in inputs):
        product.parent.mkdir(exist_ok=True)
        search = [f"-Wl,-rpath,{library.parent}" for library in inputs[1:]]
        flags = ["-O2", "-Wall", "-Wextra", "-Wl,--allow-shlib-undefined", *search, *options]
        subprocess.run([os.environ.get("CC", "cc"), *inputs, *flags, "-o", product], check=True)
    return product
