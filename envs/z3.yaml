channels:
  - conda-forge
dependencies:
  - z3-solver=5.1.0.0
