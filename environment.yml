# conda supplies Python and make; the packages are the same pinned ones that `make` installs.
name: widesvm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - make
  - pip
  - pip:
      - -r requirements.lock  # includes factor_analyzer
      - -e .
