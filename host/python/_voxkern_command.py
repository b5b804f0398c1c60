"""The `voxkern` script that pip installs. It is outside the package so that it starts without NumPy."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("voxkern") / "voxkern", ["voxkern", *sys.argv[1:]])
