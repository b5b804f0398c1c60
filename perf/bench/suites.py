"""Who is compared with whom, and the targets."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from .report import Target
from .turns import Match, Side

F32_TOLERANCE, F16_TOLERANCE, U8_TOLERANCE = 2e-5, 2e-3, 1

F32_TARGET = Target({"dense3": 3, "other": 1.2}, floor=0.8)
AVX2_TARGET = Target({"dense3": 2})
UNTUNED_TARGET = Target({"dense3": 2.5, "other": 1})
EQUAL = Target({"dense3": 1, "other": 1})

_THREADS = len(os.sched_getaffinity(0))
_PEERS_BEST = {"OMP_NUM_THREADS": str(_THREADS), "OMP_WAIT_POLICY": "active"}
_PEERS_AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


@dataclass(frozen=True)
class Suites:
    """Each public method gives one suite's matches for a device."""

    avx2: bool = False
    untuned: bool = False  # the layers are not those of the networks
    all_peers: bool = False
    algorithm: str | None = None

    def _ours(self, device: str, variant: str = "", module: str = "ours", **options: object) -> Side:
        options = {"device": device, "algorithm": self.algorithm} | options
        return Side(f"{device} {variant}".strip(), module, options)

    def _peer(self, label: str, module: str, **options: object) -> Side:
        # ONNX Runtime and MNN have threads of their own, which would inherit a main thread's binding.
        binding = {} if module in ("ort", "mnn") else {"OMP_PROC_BIND": "close"}
        return Side(label, module, options, _PEERS_BEST | binding | (_PEERS_AVX2 if self.avx2 else {}))

    @property
    def _onednn(self) -> Side:
        return self._peer("oneDNN", "onednn", dtype="float32")

    def f32(self, device: str) -> Iterator[Match]:
        target = AVX2_TARGET if self.avx2 else UNTUNED_TARGET if self.untuned else F32_TARGET
        yield Match(self._ours(device), self._onednn, F32_TOLERANCE, target)
        if self.all_peers:
            for label, module in (
                ("PyTorch", "pytorch"),
                ("ONNX Runtime", "ort"),
                ("ncnn", "ncnn"),
                ("MNN", "mnn"),
            ):
                yield Match(self._ours(device), self._peer(label, module), F32_TOLERANCE)

    def u8(self, device: str) -> Iterator[Match]:
        ours = self._ours(device, "u8", dtype="uint8")
        onednn = self._peer("oneDNN u8", "onednn", dtype="uint8")
        yield Match(ours, onednn, U8_TOLERANCE, Target({"dense3": 0.9, "other": 0.9}, floor=0.5))
        if self.avx2:
            yield Match(ours, self._ours(device, "f32"), None, EQUAL)

    def f16(self, device: str) -> Iterator[Match]:
        ours = self._ours(device, "f16", dtype="float16")
        yield Match(ours, self._onednn, F16_TOLERANCE, Target({"dense3": 1.5}))
        yield Match(ours, self._ours(device, "direct f32", algorithm="direct"), F16_TOLERANCE, EQUAL)

    def ncdhw(self, device: str) -> Iterator[Match]:
        ours = self._ours(device, "NCDHW", layout="NCDHW")
        yield Match(ours, self._ours(device, "NDHWC"), F32_TOLERANCE, Target({"dense3": 1 / 1.25}))

    def copies(self, device: str) -> Iterator[Match]:
        ours = self._ours(device)
        target = Target(dict.fromkeys(("upsample3d", "tile", "stack", "unstack"), 0.8), floor=0.8)
        yield Match(ours, self._peer("memcpy", "memcpy"), None, target)
        for label, module in (("PyTorch", "pytorch"), ("ONNX Runtime", "ort"), ("NumPy", "numpy")):
            yield Match(ours, self._peer(label, module), 0)

    def interfaces(self, device: str) -> Iterator[Match]:
        yield Match(self._ours(device, "from C", "from_c"), self._onednn, None)
        for side in (
            self._ours(device, "from Python on tensors"),
            self._ours(device, "from Python on arrays", memory="arrays"),
            self._ours(device, "from Python, unprepared", memory="arrays", prepared=False),
            self._ours(device, "as a command, with files", "command"),
        ):
            yield Match(side, self._onednn, F32_TOLERANCE)
