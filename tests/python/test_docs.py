import re
import shutil

import networks
from support import ROOT, run_python


def test_the_manuals_examples_run(tmp_path):
    shutil.copy(networks.DEMO, tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    printed = run_python("".join(examples) + "print(logits.shape, y.shape, y8.dtype)", cwd=tmp_path)
    assert printed.endswith("(1, 6, 32, 32, 32) (1, 32, 32, 32, 16) uint8\n")
