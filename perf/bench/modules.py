"""The networks as PyTorch modules. As a program, it exports those that its arguments name."""

import runpy
import sys

import nibabel
import numpy as np
import torch
from monai.networks import nets
from torch import nn
from torchvision.models import video

from .cases import Array
from .networks import DEFINITIONS, GROWING, MESHNET, NETWORKS, REAL, Network

_shared = runpy.run_path(str(DEFINITIONS))
_MAKERS = _shared["NETWORKS"] | {
    "vnet": (lambda: nets.VNet(3, 1, 2), (1, 1, 48, 48, 48)),
    "attentionunet": (lambda: nets.AttentionUnet(3, 1, 2, (16, 32, 64, 128), (2, 2, 2)), (1, 1, 64, 64, 64)),
    "highresnet": (lambda: nets.HighResNet(3, 1, 2), (1, 1, 48, 48, 48)),
    "densenet121": (lambda: nets.DenseNet121(3, 1, 2), (1, 1, 64, 64, 64)),
    "mc3_18": (video.mc3_18, (1, 3, 16, 112, 112)),
    "s3d": (video.s3d, (1, 3, 16, 224, 224)),
}
_MESHNET_DILATIONS = (1, 2, 4, 8, 16, 8, 4, 2, 1, 1)


def _meshnet() -> nn.Module:
    layers = []
    for i, dilation in enumerate(_MESHNET_DILATIONS):
        weight, bias = (torch.from_numpy(np.load(REAL / f"meshnet5_weights/{name}{i}.npy")) for name in "wb")
        outputs, inputs, kernel = weight.shape[:3]
        conv = nn.Conv3d(inputs, outputs, kernel, padding=kernel // 2 * dilation, dilation=dilation)
        conv.load_state_dict({"weight": weight, "bias": bias})
        layers += [conv, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1]).eval()


def _real_scan() -> Array:
    voxels = nibabel.load(REAL / "t1_256.nii.gz").get_fdata(dtype=np.float32).T
    return np.ascontiguousarray((voxels - voxels.min()) / np.ptp(voxels))[None, None]


def build(network: Network) -> nn.Module:
    """The weights are the same in every process."""
    return _meshnet() if network == MESHNET else _shared["build"](_MAKERS[network.name][0])


def _export(network: Network) -> Array:
    """Returns the input."""
    if network == MESHNET:
        return _real_scan()
    module, x = build(network), torch.randn(_MAKERS[network.name][1])
    with torch.no_grad():
        _shared["export"](
            module, x, network.file, dynamic_axes={"x": {2: "depth"}} if network.dynamic else None
        )
    return np.asarray(x)


if __name__ == "__main__":
    for listed in NETWORKS + GROWING:
        if listed.input_file.stem in sys.argv[1:]:
            np.save(listed.input_file, _export(listed))
