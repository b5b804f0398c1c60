"""The compiler checks the package's structs and enums against the public headers."""

import ctypes
import os
import re
import subprocess

import numpy as np

from support import ROOT
from voxkern import _structs as structs

C_RULES = {"round_prefer_floor": "ties_down", "round_prefer_ceil": "ties_up"}


def field_names(struct):
    for name, kind in struct._fields_:
        yield from field_names(kind) if name in getattr(struct, "_anonymous_", ()) else [name]


def struct_facts():
    for name, struct in vars(structs).items():
        if isinstance(struct, type) and hasattr(struct, "_fields_") and not name.startswith("_"):
            c_name = "vxk" + re.sub("[A-Z]", r"_\g<0>", name).lower()
            yield f"sizeof({c_name}) == {ctypes.sizeof(struct)}"
            for field in field_names(struct):
                member = getattr(struct, field)
                yield f"offsetof({c_name}, {field}) == {member.offset}"
                yield f"sizeof((({c_name} *)0)->{field}) == {member.size}"


def c_type_name(code):
    dtype = np.dtype(code)
    return "bool" if dtype.kind == "b" else f"{dtype.kind.replace('i', 's')}{8 * dtype.itemsize}"


def enum_facts():
    for prefix, names in [
        ("", ["ok", *(f"error_{name}" for name in structs.STATUSES[1:])]),
        ("", structs.INTERPOLATIONS),
        ("", [name.removesuffix("_for_nn") for name in structs.COORDINATES]),
        ("NEAREST_", [C_RULES.get(name, name) for name in structs.NEAREST_RULES]),
        ("NORMALIZE_", structs.NORMALIZATIONS),
        ("OPERATOR_", structs.OPERATOR_KINDS),
        ("PAD_", structs.PAD_MODES),
        ("POOL_", structs.POOL_KINDS),
        ("PRECISION_", structs.PRECISIONS),
        ("STEP_", structs.STEP_KINDS),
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
    facts = [
        *(f"(int)VXK_{name} == {value}" for name, value in vars(structs).items() if type(value) is int),
        *struct_facts(),
        *enum_facts(),
    ]
    source = "#include <voxkern/segment.h>\n#include <voxkern/voxkern.h>\n" + "".join(
        f'_Static_assert({f}, "{f}");\n' for f in facts
    )
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-I", ROOT / "include", "-xc", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "offsetof(vxk_tensor, dtype) == 0" in facts
