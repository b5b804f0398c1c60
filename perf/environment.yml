channels: [conda-forge]
dependencies:
  - python=3.12
  - matplotlib-base
  - monai
  - nibabel
  - numpy
  - onednn=3.*=omp*
  - onnx
  - onnxruntime=*=*cpu
  - pip
  - pytorch-cpu
  - torchvision=*=cpu*
