"""The cost of a call: a tiny operator from C and from Python, and the first call of a process."""

import statistics
import tempfile
import timeit
from collections.abc import Callable, Iterator

import voxkern as vk

from .cases import noise
from .report import Latency
from .sides import from_c

TINY_C_LIMITS = {"host": 3e-6, "opencl": 20e-6}
TINY_PYTHON_LIMIT, COLD_LIMIT, WARM_LIMIT = 60e-6, 3, 0.3

FIRST_CALLS = {
    "conv3d, 32 channels": "conv3d:f32,in=32,cin=32,cout=32,kernel=3,pad=1",
    "conv3d, 256 channels": "conv3d:f32,in=8,cin=256,cout=256,kernel=3,pad=1",
    "conv3d, u8": "conv3d:u8s8,in=32,cin=32,cout=32,kernel=3,pad=1",
    "upsample3d": "upsample3d:f32,shape=1x32x32x32x8,factors=2",
}


def _median_time(device: vk.Device, call: Callable[[], object]) -> float:
    def run() -> None:
        call()
        device.finish()

    return statistics.median(timeit.repeat(run, number=1, repeat=5000))


def _tiny_operators(name: str) -> Iterator[Latency]:
    device, x = vk.Device(name), noise((1, 4, 4, 4, 4), "float32")
    conv = vk.Conv3d(x.shape, noise((3, 3, 3, 4, 4), "float32"), padding=1, device=device)
    limit = TINY_C_LIMITS.get(name.partition(":")[0])
    for label, problem in (("conv3d", conv.problem), ("tile", "tile:f32,shape=1x4x4x4x4,repeats=2")):
        yield Latency(f"{name}: tiny {label} from C", from_c.measure(name, problem, 0.2).median, limit)

    tensor = device.tensor(x)
    convolved, tiled = conv(tensor), vk.tile(tensor, 2)
    calls: dict[str, Callable[[], object]] = {
        "conv3d from Python": lambda: conv(tensor, out=convolved),
        "conv3d from Python, on arrays": lambda: conv(x),
        "tile from Python": lambda: vk.tile(tensor, 2, out=tiled),
    }
    for label, call in calls.items():
        yield Latency(f"{name}: tiny {label}", _median_time(device, call), TINY_PYTHON_LIMIT)


def _first_calls(name: str) -> Iterator[Latency]:
    for label, problem in FIRST_CALLS.items():
        with tempfile.TemporaryDirectory() as cache:
            folders = dict.fromkeys(("XDG_CACHE_HOME", "VOXKERN_CACHE_DIR", "POCL_CACHE_DIR"), cache)
            cold, *warm = (from_c.measure(name, problem, 0, **folders).first_call for _ in range(4))
        yield Latency(f"{name}: first {label}, cold cache", cold, COLD_LIMIT)
        yield Latency(f"{name}: first {label}, warm cache", statistics.median(warm), WARM_LIMIT)


def measure(device: str) -> list[Latency]:
    return [*_tiny_operators(device), *_first_calls(device)]
