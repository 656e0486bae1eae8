channels:
  - conda-forge
dependencies:
  - libgcc=16.2.0
