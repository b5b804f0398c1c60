"""The list of networks, and their ONNX files and inputs, which are exported once and kept."""

import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .cases import SHARED, Array
from .native import BUILD

DEFINITIONS = SHARED / "bench/networks.py"
REAL = SHARED / "real"
FOLDER = BUILD / "perf/networks"


@dataclass(frozen=True)
class Network:
    name: str
    kind: str
    segments: bool = False
    dynamic: bool = False  # its input may have any depth

    @property
    def file(self) -> Path:
        if self == MESHNET:
            return REAL / "meshnet5_gwm.onnx"
        return FOLDER / f"{self.name}{'.dynamic' * self.dynamic}.onnx"

    @property
    def input_file(self) -> Path:
        """Written last, so that it shows a complete export."""
        return FOLDER / f"{self.name}{'.dynamic' * self.dynamic}.npy"

    def data(self) -> Array:
        x: Array = np.load(self.input_file)
        return x


@dataclass(frozen=True)
class Chain:
    """A network of many tiny nodes."""

    name: str
    kind: str
    nodes: int


MESHNET = Network("meshnet", "real scan", segments=True)
NETWORKS = [
    *(Network(name, "main", segments=True) for name in ("unet", "basicunet", "nnunet", "segresnet")),
    *(Network(name, "main") for name in ("r3d_18", "r2plus1d_18", "x3d")),
    *(Network(name, "further", segments=True) for name in ("vnet", "attentionunet", "highresnet")),
    *(Network(name, "further") for name in ("densenet121", "mc3_18", "s3d")),
    MESHNET,
]
GROWING = [Network(name, "volume", dynamic=True) for name in ("unet", "basicunet", "segresnet", "x3d")]
CHAINS = [Chain(f"{nodes} nodes", "nodes", nodes) for nodes in (400, 2000)]


def export_missing(networks: Iterable[Network]) -> None:
    """In another process, which keeps PyTorch's threads and memory out of this one."""
    stale = [
        n
        for n in networks
        if not n.input_file.exists() or n.input_file.stat().st_mtime < DEFINITIONS.stat().st_mtime
    ]
    if stale:
        FOLDER.mkdir(parents=True, exist_ok=True)
        names = [network.input_file.stem for network in stale]
        print(f"exporting {', '.join(names)}", file=sys.stderr, flush=True)
        subprocess.run([sys.executable, "-W", "ignore", "-m", f"{__package__}.modules", *names], check=True)
