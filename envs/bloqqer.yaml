channels:
  - conda-forge
dependencies:
  - gcc_linux-64=14.4.0
  - sysroot_linux-64=2.17
