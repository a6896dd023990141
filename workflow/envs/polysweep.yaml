# For `--software-deployment-method conda`. Only uv.lock pins the versions that give the same bytes.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - filelock
  - jinja2
  - jsonschema
  - matplotlib-base
  - mpmath
  - numba
  - numpy
  - pyarrow
  - python-calamine
  - pyyaml
  - webencodings
  - pip
  - pip:
      - chardetng-py # It is not on conda-forge.
