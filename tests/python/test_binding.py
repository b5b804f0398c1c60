"""The compiler checks the package's structs and enums against the public headers."""

import ctypes
import os
import re
import subprocess

import numpy as np

from support import ROOT
from voxkern import _structs as structs


def struct_facts():
    for name, struct in vars(structs).items():
        if isinstance(struct, type) and hasattr(struct, "_fields_"):
            c_name = "vxk" + re.sub("[A-Z]", r"_\g<0>", name).lower()
            yield f"sizeof({c_name}) == {ctypes.sizeof(struct)}"
            for field, _ in struct._fields_:
                member = getattr(struct, field)
                yield f"offsetof({c_name}, {field}) == {member.offset}"
                yield f"sizeof((({c_name} *)0)->{field}) == {member.size}"


def c_type_name(code):
    dtype = np.dtype(code)
    return "bool" if dtype.kind == "b" else f"{dtype.kind.replace('i', 's')}{8 * dtype.itemsize}"


def enum_facts():
    for prefix, names in [
        ("", ["ok", *(f"error_{name}" for name in structs.STATUSES[1:])]),
        ("", map(c_type_name, structs.DTYPES)),
        ("", structs.LAYOUTS),
        ("", structs.WEIGHTS_LAYOUTS),
        ("DEVICE_", structs.DEVICE_KINDS),
        ("LOG_", structs.LOG_LEVELS),
        ("PAD_", [name.replace("valid", "explicit") for name in structs.PADDINGS]),
        ("ACTIVATION_", structs.ACTIVATIONS),
        ("ROUND_", structs.ROUNDINGS),
    ]:
        yield from (f"VXK_{prefix}{name.upper()} == {value}" for value, name in enumerate(names))


def test_structs_and_enums_match_the_headers():
    facts = [f"VXK_MAX_RANK == {structs.MAX_RANK}", *struct_facts(), *enum_facts()]
    source = "#include <voxkern/voxkern.h>\n" + "".join(f'_Static_assert({f}, "{f}");\n' for f in facts)
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-I", ROOT / "include", "-xc", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "offsetof(vxk_tensor, dtype) == 0" in facts
