"""Configs as people type them, and as they mistype them."""

import json
import math
from contextlib import suppress

import pytest
import yaml
from commands import EXAMPLE, ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from polysweep.cli.options import STUDY_OPTIONS
from polysweep.errors import InputError
from polysweep.study import catalogue, layout
from polysweep.study.config import read_yaml, resolve
from polysweep.study.paths import SCHEMA
from polysweep.study.settings import Span

STUDY = yaml.safe_load(SCHEMA.read_bytes())["properties"]["studies"]["additionalProperties"]


def load(tmp_path, text):
    (tmp_path / "config.yaml").write_text(text, "utf-8")
    return resolve(read_yaml(tmp_path / "config.yaml"), tmp_path)


def through_json(studies):
    config = {"studies": {name: study.to_dict() for name, study in studies.items()}}
    return resolve(json.loads(json.dumps(config, allow_nan=False)))


def test_numbers_and_lists_as_people_type_them(tmp_path):
    study = load(
        tmp_path,
        """
        studies:
          2024:
            generator: {noise: 1e-8, sizes: 1e2, seed: "12345678901234567891", function: [1, "2"]}
            grid: {loss: Mean, through_origin: "True", extra_ln_lambda: [-inf, -.inf, "-3"]}
            show:
        """,
    )["2024"]
    generator, grid = study.generator, study.grid
    assert (generator.noise, generator.sizes, generator.function) == (1e-8, (100,), (1, 2))
    assert generator.seed == 12345678901234567891
    assert (grid.loss, grid.through_origin) == (("mean",), True)
    assert grid.extra_ln_lambda == (-math.inf, -math.inf, -3)


def test_a_range_of_lines_is_not_taken_for_base_60(tmp_path):
    studies = load(tmp_path, f"studies:\n  a:\n    file:\n      path: {EXAMPLE}\n      rows: 10:50")
    assert studies["a"].file.options.lines() == range(10, 51)


def test_a_file_has_its_own_defaults_and_is_found_beside_the_config(tmp_path):
    (tmp_path / "rows.csv").write_bytes(EXAMPLE.read_bytes())
    studies = load(tmp_path, "studies: {file: {generator: }, mine: {file: rows.csv}}")
    assert studies["mine"].file.path == tmp_path / "rows.csv"
    assert [study.grid.penalty for study in studies.values()] == ["raw", "scaled"]
    assert studies["mine"].grid.ln_lambda == Span(-20, 4, 25)
    assert through_json(studies) == studies


BOMB = "a0: &a0 [1,1,1,1,1,1,1,1]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 8)}]\n" for k in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "studies: {a: {generator: {noize: 1}}}",
            "'studies.a.generator.noize'. Did you mean 'noise'",
        ),
        ("studys: {}", "'studys'. Did you mean 'studies'"),
        ("studies: {a: {generator: {noise: -1}}}", "studies.a.generator.noise: -1"),
        ("studies: {a: {generator: {noise: .nan}}}", "generator.noise"),
        ("studies: {a: {generator: {function: '__import__(1)'}}}", "not one of .*sine"),
        ("studies: {a: {generator: {sizes: [1e12]}}}", "maximum of 1000000"),
        ("studies: {a: {generator: {sizes: 9000}, replicates: {count: 9000}}}", "20,000,000 rows"),
        ("studies: {a: {generator: {}, grid: {max_degree: 31}}}", "limit of 30"),
        (
            "studies: {a: {generator: {}, grid: {ln_lambda: {count: 1e9}}}}",
            "limit of .* values of λ",
        ),
        ("studies: {a: {generator: {}, show: {figures: [piechart]}}}", "no figure 'piechart'"),
        ("studies: {a: {}}", "either `generator` or `file`"),
        ("studies: {../a: {generator: {}}}", "name is that of a folder"),
        ("studies: {a: {file: nowhere.csv}}", "Cannot read nowhere.csv"),
        ("studies: {a: {generator: {}}, a: {generator: {}}}", "'a' is given twice"),
        ("studies: !!python/object/apply:os.getcwd []", "not a YAML config"),
        ("__use_yte__: true\nstudies: ?1/0", "unknown key '__use_yte__'"),
        ("studies: [", "not a YAML config"),
        ("", "'studies' is a required"),
        ("&a [*a]", "aliases unfold"),
        (BOMB, "aliases unfold"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


def keys_of(schema, path=()):
    for key, rule in schema.get("properties", {}).items():
        yield (*path, key)
        yield from keys_of(rule, (*path, key))


@settings(max_examples=300)
@given(st.sampled_from(list(keys_of(STUDY))), JUNK)
def test_any_value_anywhere_is_taken_or_refused_clearly(path, value):
    study = node = {"file": {"path": str(EXAMPLE)}} if path[0] == "file" else {"generator": {}}
    for key in path[:-1]:
        node = node.setdefault(key, {})
    node[path[-1]] = value
    with suppress(InputError):
        studies = resolve({"studies": {"a": study}})
        assert through_json(studies) == studies
        model = "model.json" if catalogue.one_curve(studies["a"]) else "models.jsonl"
        assert model in layout.all_files(studies["a"])


@settings(max_examples=200)
@given(st.integers(0, 1000), st.binary(max_size=4), st.integers(0, 30))
def test_a_damaged_config_is_taken_or_refused_clearly(tmp_path_factory, start, junk, length):
    text, path = (
        (ROOT / "config/config.yaml").read_bytes(),
        tmp_path_factory.getbasetemp() / "fuzz.yaml",
    )
    path.write_bytes(text[:start] + junk + text[start + length :])
    with suppress(InputError):
        assert all(study.show.degrees for study in resolve(read_yaml(path)).values())


def test_every_key_is_documented():
    manual = (ROOT / "config/README.md").read_text("utf-8")
    leaves = [
        path
        for path in keys_of(STUDY)
        if not any(p[: len(path)] == path != p for p in keys_of(STUDY))
    ]
    assert [path for path in leaves if f"`{'.'.join(path)}`" not in manual] == []


def test_every_option_of_a_study_is_a_key():
    assert set(STUDY_OPTIONS) <= {".".join(path) for path in keys_of(STUDY)}
