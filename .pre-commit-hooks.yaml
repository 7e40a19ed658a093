- id: nvisel-check
  name: nvisel check
  description: Judge a change to NVPTX's TableGen, C++ or tests
  entry: nvisel check
  args: [--llvm, .]
  language: python
  additional_dependencies: [".[ptxas,prove]"]
  files: '\.td$|NVPTX|NVVM'
  pass_filenames: false
  require_serial: true
