#!/usr/bin/env bash
# Build a study in the conda environment and without it, and compare. It needs conda on PATH:
#     make conda-check
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

example=$root/docs/examples/calibration.csv
polysweep run "$example" --out plain
polysweep run "$example" --out conda --sdm conda --conda-prefix "$scratch/envs"
diff plain/model.json conda/model.json
diff --recursive plain/tables conda/tables

numpy=$(envs/*/bin/python -c 'import numpy; print(numpy.__version__)')
grep --quiet "numpy $numpy," conda/report.html
echo "The model and the tables are equal, and the report states the environment's NumPy, $numpy."
