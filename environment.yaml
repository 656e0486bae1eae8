# Installs qbf-gallery with conda-forge's Python: conda env create --file environment.yaml
name: qbf-gallery
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.15
  # Snakemake needs this package, and pip would need a C compiler for it under Python 3.14.
  - immutables
  - pip
  - pip:
      - .
