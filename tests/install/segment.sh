#!/usr/bin/env bash
# An installed command, in an empty folder, runs the demo and takes a scan to the same labels as the build's own.
# Usage: segment.sh INSTALLED_COMMAND BUILT_COMMAND
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")/../../host/cli/demo/unet.onnx" "$work"
cd "$work"
export VOXKERN_DEVICE=host

"$1" demo
"$1" phantom -o scan.nii.gz
options=(--orient LIA --fit --normalize minmax --argmax)
"$1" run unet.onnx scan.nii.gz -o labels.nii.gz "${options[@]}" --preview labels.png
"$2" run unet.onnx scan.nii.gz -o expected.nii.gz "${options[@]}"
zcmp labels.nii.gz expected.nii.gz
[[ -s labels.png && -s voxkern-demo.png ]]
