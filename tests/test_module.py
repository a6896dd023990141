"""The workflow as a module of another."""

import json

import pytest
from commands import ROOT, edit, jobs_in, snakemake, write_rows

HOST = f"""
configfile: "host.yaml"

rule all:
    input: "slope.txt"

rule clean:
    input: "raw.csv"
    output: "clean/rows.csv"
    shell: "grep -v spoilt {{input}} > {{output}}"

module curves:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: {{"studies": {{"gauge": {{"file": "clean/rows.csv", "show": {{"figures": []}}}}}}}}
    prefix: "curves"

use rule * from curves as curves_*

rule slope:
    input: "curves/results/gauge/model.json"
    output: "slope.txt"
    run:
        import json
        open(output[0], "w").write(str(json.load(open(input[0]))["weights"][1]))
"""


@pytest.fixture
def host(tmp_path):
    (tmp_path / "Snakefile").write_text(HOST)
    (tmp_path / "host.yaml").write_text("samples: [a, b]")
    (tmp_path / "other.yaml").write_text("studies: {intruder: {generator: }}\nunknown: 1")
    x = list(range(8))
    write_rows(tmp_path / "raw.csv", "x,t", [*x, 8], [*(2 * value for value in x), "spoilt"])
    return tmp_path


def test_a_hosts_rules_make_its_data_and_use_its_model(host):
    said = snakemake("--configfile", "other.yaml", cwd=host)
    assert jobs_in(said) == {("curves_read", "gauge"), ("curves_fit", "gauge")}
    assert float((host / "slope.txt").read_text()) == 2
    assert "Nothing to be done" in snakemake(cwd=host)

    write_rows(host / "raw.csv", "x,t", range(8), range(0, 24, 3))
    snakemake("all", "curves_all", cwd=host)
    assert float((host / "slope.txt").read_text()) == 3
    assert [path.name for path in host.glob("**/results/*")] == ["gauge"]
    assert (host / "curves/results/gauge/report.html").exists()
    assert "Nothing to be done" in snakemake("all", "curves_all", cwd=host)

    edit(host / "Snakefile", '"show": {"figures": []}', '"choose":{"degree":  2}')
    assert "rule slope" in snakemake(cwd=host)
    assert json.loads((host / "curves/results/gauge/model.json").read_bytes())["degree"] == 2
