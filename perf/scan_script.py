"""What `voxkern run --orient LIA --fit --normalize minmax --argmax --preview` does, with other libraries.

usage: python scan_script.py MODEL SCAN LABELS PREVIEW
"""

import os
import sys

import nibabel
import numpy as np
import onnxruntime
from nibabel import orientations
from PIL import Image

model_path, scan_path, labels_path, preview_path = sys.argv[1:]
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = len(os.sched_getaffinity(0))
session = onnxruntime.InferenceSession(model_path, options, ["CPUExecutionProvider"])
(port,) = session.get_inputs()

scan = nibabel.load(scan_path)
voxels = scan.get_fdata(dtype=np.float32, caching="unchanged")
voxels = (voxels - voxels.min()) / np.ptp(voxels)
native, wanted = orientations.io_orientation(scan.affine), orientations.axcodes2ornt("LIA")
turned = orientations.apply_orientation(voxels, orientations.ornt_transform(native, wanted)).T
sizes = zip(port.shape[2:], turned.shape, strict=True)
inside = tuple(slice((size - n) // 2, (size - n) // 2 + n) for size, n in sizes)
x = np.zeros((1, 1, *port.shape[2:]), np.float32)
x[0, 0][inside] = turned

scores = session.run(None, {port.name: x})[0][0]
best = scores[(slice(None), *inside)].argmax(0).astype(np.uint8)
labels = orientations.apply_orientation(best.T, orientations.ornt_transform(wanted, native))
nibabel.save(nibabel.Nifti1Image(labels, scan.affine), labels_path)

colours = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0]])
slices = [
    127 * voxels.take(n // 2, axis)[..., None] + colours[labels.take(n // 2, axis)]
    for axis, n in enumerate(labels.shape)
]
height = max(picture.shape[0] for picture in slices)
panels = [np.pad(picture, ((0, height - len(picture)), (0, 0), (0, 0))) for picture in slices]
Image.fromarray(np.hstack(panels).astype(np.uint8)).save(preview_path)
