import re

from support import ROOT, run_python


def test_the_manuals_examples_run():
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert run_python("".join(examples) + "print(y.shape, y8.dtype)") == "(1, 32, 32, 32, 16) uint8\n"
