"""From a scan to its labels as a whole process: `voxkern run`, or without a device scan_script.py."""

import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np

from ...native import BUILD, output_of
from ...networks import REAL, Network
from .. import Job, least_time


def version() -> str:
    return f"with nibabel {nibabel.__version__}"


def prepare(network: Network, device: str | None = None) -> Job:
    folder = tempfile.TemporaryDirectory()  # lives as long as the job
    files = [str(network.file), str(REAL / "t1_native.nii.gz")]
    labels, preview = f"{folder.name}/labels.nii.gz", f"{folder.name}/labels.png"
    command = [sys.executable, str(Path(__file__).parents[3] / "scan_script.py"), *files, labels, preview]
    if device:
        command = [
            f"{BUILD}/bin/voxkern",
            "run",
            *files,
            "-o",
            labels,
            "--preview",
            preview,
            "--device",
            device,
        ]
        command += ["--orient", "LIA", "--fit", "--normalize", "minmax", "--argmax"]
        output_of(command)  # fills the cache of compiled kernels
    return Job(
        least_time(lambda: output_of(command)),
        lambda: nibabel.load(f"{folder.name}/labels.nii.gz").get_fdata(dtype=np.float32),
    )
