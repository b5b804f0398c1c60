"""What a model's plan says of its memory and its layers."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import _structs as structs
from ._library import fields_of


@dataclass(frozen=True)
class Memory:
    """In bytes."""

    weights: int  # packed, and other constants
    activations: int  # between layers
    workspace: int
    arguments: int  # the inputs and outputs of a run
    peak: int  # the sum of these


@dataclass(frozen=True)
class Layer:
    """What runs as one: an operator, with those that were fused into it."""

    name: str
    operators: str  # "conv3d+add+relu"
    problem: str  # of a convolution, as `voxkern bench` takes it
    kernel: str  # a convolution's algorithm, else the operator's name
    flops: float  # two per multiply-add of the direct sum
    bytes: float  # of inputs, weights and outputs, once each
    seconds: float | None  # if it was profiled


@dataclass(frozen=True, repr=False)
class Plan:
    """Printing it gives a table of the layers."""

    memory: Memory
    flops: float
    layers: tuple[Layer, ...]

    def _summary(self) -> str:
        work, peak = self.flops / 1e9, self.memory.peak / 2**20
        return f"{len(self.layers)} layers, {work:.3g} GFLOP, {peak:.1f} MiB at the peak"

    def __repr__(self) -> str:
        return f"<voxkern.Plan of {self._summary()}>"

    def __str__(self) -> str:
        width = max((len(layer.name) for layer in self.layers), default=0)
        rows = [
            ("" if layer.seconds is None else f"{layer.seconds * 1e3:9.3f} ms  ")
            + f"{layer.flops / 1e6:10.1f} MFLOP  {layer.name:{width}}  {layer.operators:24}  {layer.kernel}"
            for layer in self.layers
        ]
        return "\n".join([*rows, self._summary()])


def read_plan(info: structs.PlanInfo, seconds: Sequence[float] | None = None) -> Plan:
    layers = [
        Layer(**fields_of(info.layers[i]), seconds=seconds[i] if seconds else None)
        for i in range(info.layer_count)
    ]
    return Plan(Memory(**fields_of(info.memory)), info.flops, tuple(layers))
