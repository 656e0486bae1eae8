channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - cvc5==1.5.0
