"""Who is compared with whom, and the targets."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from .report import Target
from .turns import Match, Side

F32_TOLERANCE, F16_TOLERANCE, U8_TOLERANCE = 2e-5, 2e-3, 1

F32_TARGET = Target({"dense3": 3, "other": 1.2}, floor=0.8)
AVX2_TARGET = Target({"dense3": 2})
UNTUNED_TARGET = Target({"dense3": 2.5, "other": 1})
EQUAL = Target({"dense3": 1, "other": 1})
NETWORK_TOLERANCE = 1e-4
LABELS_TOLERANCE = 5e-3  # 100 of the real scan's labels, where two scores nearly tie
GROWTH = 10

_THREADS = len(os.sched_getaffinity(0))
_PEERS_BEST = {"OMP_NUM_THREADS": str(_THREADS), "OMP_WAIT_POLICY": "active"}
_PEERS_AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
# A peer that allocates each output gets the last one's pages back, as we write into the last one.
_KEEPS_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
_OWN_TOLERANCE = attrgetter("tolerance")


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
        # These have threads of their own, which would inherit a main thread's binding.
        binding = (
            {} if module.split(".")[-1] in ("ort", "mnn", "files", "scan") else {"OMP_PROC_BIND": "close"}
        )
        memory = _KEEPS_MEMORY if module.startswith("operators") else {}
        return Side(
            label, module, options, _PEERS_BEST | binding | memory | (_PEERS_AVX2 if self.avx2 else {})
        )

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

    def networks(self, device: str) -> Iterator[Match]:
        ours = Side(device, "networks.ours", {"device": device}, compiles=device != "host")
        pytorch, ort = self._peer("PyTorch", "networks.pytorch"), self._peer("ONNX Runtime", "networks.ort")
        yield Match(ours, (pytorch, ort), NETWORK_TOLERANCE, Target({"main": 2.5, "further": 2}, floor=1))
        yield Match(ours, ort, None, Target({"real scan": 5}))
        yield Match(ours, pytorch, None)
        yield Match(ours, ort, None, Target(floor=1), "memory", covers=lambda network: network.segments)
        yield Match(ours, ort, None, measure="memory", covers=lambda network: not network.segments)
        yield Match(ours, pytorch, None, measure="memory")
        yield Match(ours, ort, None, Target(limit=2), "load")

    def scan(self, device: str) -> Iterator[Match]:
        ours = Side(f"voxkern run on {device}", "networks.scan", {"device": device}, compiles=True)
        script = self._peer("a script on ONNX Runtime", "networks.scan")
        yield Match(ours, script, LABELS_TOLERANCE, Target(floor=2))
        yield Match(ours, script, None, Target(floor=1), "memory")

    def operators(self, device: str) -> Iterator[Match]:
        names = {"PyTorch": "pytorch", "ONNX Runtime": "ort", "NumPy": "numpy"}
        peers = tuple(self._peer(label, f"operators.{module}") for label, module in names.items())
        yield Match(Side(f"{device} from C", "from_c", {"device": device}), peers, None, Target(floor=0.8))
        from_python = Side(f"{device} from Python", "operators.ours", {"device": device})
        yield Match(from_python, peers, _OWN_TOLERANCE, Target(floor=0.8))

    def commands(self, device: str) -> Iterator[Match]:
        ours = Side(f"voxkern op on {device}", "command", {"device": device})
        yield Match(
            ours,
            self._peer("a script that only reads and writes, NumPy", "operators.files"),
            None,
            Target(floor=0.8),
        )

    @staticmethod
    def _grown(device: str, module: str, what: str) -> tuple[Side, Side]:
        usual = Side(
            f"{device}, scaled from 1x", module, {"device": device, "factor": 1}, compiles=device != "host"
        )
        return Side(f"{device} at {GROWTH}x the {what}", module, {"device": device, "factor": GROWTH}), usual

    def volume(self, device: str) -> Iterator[Match]:
        sides = self._grown(device, "networks.ours", "volume")
        yield Match(*sides, None, Target(floor=0.9), work=GROWTH)
        yield Match(*sides, None, Target(floor=0.9), "memory", GROWTH)

    def nodes(self, device: str) -> Iterator[Match]:
        yield Match(*self._grown(device, "networks.loading", "nodes"), None, Target(floor=0.9), work=GROWTH)
