"""3D neural network operators on OpenCL devices and the host CPU."""

from ._conv3d import Conv3d, conv3d
from ._conv3d_params import Quant
from ._copies import copy, stack, tile, unstack, upsample3d
from ._device import Device, DeviceInfo, Tensor, devices
from ._library import Error
from ._library import version as _version

__version__: str = _version()

__all__ = [
    "Conv3d",
    "Device",
    "DeviceInfo",
    "Error",
    "Quant",
    "Tensor",
    "conv3d",
    "copy",
    "devices",
    "stack",
    "tile",
    "unstack",
    "upsample3d",
]
