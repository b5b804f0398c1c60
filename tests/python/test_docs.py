import ast
import re
import shutil
import sys

import nibabel
import numpy as np
import pytest

import networks
from support import COMMAND, ROOT, run


def test_the_manuals_examples_run(tmp_path):
    shutil.copy(networks.DEMO, tmp_path)
    for seed, name in enumerate(["scan", "scan2"]):
        run(
            COMMAND,
            "phantom",
            f"--seed={100 + seed}",
            "-o",
            f"{name}.nii.gz",
            f"--truth={seed}.npy",
            cwd=tmp_path,
        )
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    program = "".join(examples) + "print([counts, logits.shape, scores.shape, y.shape, y8.dtype.name])"
    counts, *facts = ast.literal_eval(run(sys.executable, "-c", program, cwd=tmp_path).splitlines()[-1])
    assert facts == [(1, 6, 32, 32, 32), (1, 6, 32, 32, 32), (1, 32, 32, 32, 16), "uint8"]

    # Dask's workers agree with the main process, and nearly with the truth.
    assert counts[0] == np.count_nonzero(nibabel.load(tmp_path / "labels.nii.gz").get_fdata() == 5)
    assert counts == pytest.approx(
        [np.count_nonzero(np.load(tmp_path / f"{i}.npy") == 5) for i in (0, 1)], rel=0.1
    )


def test_the_readmes_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert run(sys.executable, "-c", example + "print(logits.shape)", cwd=ROOT) == "(1, 6, 32, 32, 32)\n"
