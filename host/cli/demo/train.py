"""Trains unet.onnx, the network of `voxkern demo`, in a few minutes on one core.

micromamba create --yes --prefix ./build-training --file host/cli/demo/environment.yml
build-training/bin/python host/cli/demo/train.py build/bin/voxkern
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

SEEDS = range(1, 17)  # the demo's phantom has seed 0, so training never sees it
CLASSES, LESION = 6, 5
PATCH, BATCH, STEPS = 24, 3, 5000


def block(inputs: int, outputs: int, stride: int = 1) -> Any:
    convolution = nn.Conv3d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs), nn.ReLU())


class Level(nn.Module):  # type: ignore[misc]
    """Goes down through the narrower levels and back up, and joins the result to its input."""

    def __init__(self, width: int, lower: int, *rest: int) -> None:
        super().__init__()
        self.below = nn.Sequential(
            block(width, lower, stride=2),
            block(lower, lower),
            *([Level(lower, *rest)] if rest else []),
            nn.ConvTranspose3d(lower, width, 2, stride=2),
        )
        self.join = block(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.join(torch.cat([x, self.below(x)], dim=1))


def phantom(command: Path, seed: int) -> tuple[Tensor, Tensor]:
    with tempfile.TemporaryDirectory() as folder:
        scan, truth = Path(folder, "scan.npy"), Path(folder, "truth.npy")
        subprocess.run([command, "phantom", f"--seed={seed}", "-o", scan, "--truth", truth], check=True)
        return torch.from_numpy(np.load(scan)), torch.from_numpy(np.load(truth))


def patch(scan: Tensor, truth: Tensor, around: Tensor) -> tuple[Tensor, Tensor]:
    """Holds one of the voxels that `around` lists."""
    voxel = around[torch.randint(len(around), ())]
    corner = (voxel - torch.randint(PATCH, (3,))).clamp(0, len(scan) - PATCH)
    box = tuple(slice(start, start + PATCH) for start in corner)
    return scan[box][None], truth[box].long()


def loss_of(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy, plus soft Dice for the sake of the small classes."""
    found, wanted = logits.softmax(1).movedim(1, -1), nn.functional.one_hot(truth, CLASSES)
    voxels = (0, 1, 2, 3)
    dice = (2 * (found * wanted).sum(voxels) + 1) / ((found + wanted).sum(voxels) + 1)
    return nn.functional.cross_entropy(logits, truth) + 1 - dice.mean()


def train(network: Any, phantoms: list[tuple[Tensor, Tensor]]) -> None:
    # Lesions are rare, so they get patches of their own.
    sources = [
        (scan, truth, where.nonzero()[::17].clone())
        for scan, truth in phantoms
        for where in (truth >= 0, truth > 0, truth == LESION)
    ]
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.015, total_steps=STEPS, pct_start=0.1)
    for step in range(STEPS):
        if step == STEPS * 3 // 4:
            network.eval()  # the last steps fit the fixed statistics that the export uses
        kinds = 3 * torch.randint(len(phantoms), (BATCH,)) + torch.arange(BATCH) % 3
        scans, truths = map(torch.stack, zip(*(patch(*sources[kind]) for kind in kinds), strict=True))
        loss = loss_of(network(scans), truths)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 250 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", type=Path, help="the voxkern command, which generates the phantoms")
    command = parser.parse_args().command
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = nn.Sequential(block(1, 8), Level(8, 16, 24), nn.Conv3d(8, CLASSES, 1))
    train(network.to(memory_format=torch.channels_last_3d), [phantom(command, seed) for seed in SEEDS])
    axes = {0: "batch", 2: "depth", 3: "height", 4: "width"}
    torch.onnx.export(
        network.to(memory_format=torch.contiguous_format),
        (torch.zeros(1, 1, PATCH, PATCH, PATCH),),
        Path(__file__).with_name("unet.onnx"),
        input_names=["scan"],
        output_names=["logits"],
        dynamic_axes={"scan": axes, "logits": axes},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
