channels: [conda-forge]
dependencies:
  - python=3.12
  - matplotlib-base
  - numpy
  - onednn=3.*=omp*
  - onnxruntime=*=*cpu
  - pip
  - pytorch-cpu
