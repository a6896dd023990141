"""From a config as people type it to studies that are known to make sense."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from polysweep.errors import InputError
from polysweep.limits import MAX_DEGREE, MAX_FOLDS, MAX_GENERATED, MAX_LAMBDAS
from polysweep.study import catalogue, schema
from polysweep.study.paths import DEFAULT_CONFIG
from polysweep.study.preparation import AS_GIVEN
from polysweep.study.settings import GeneratorSettings, Study

_LARGEST_FILE = 1 << 20  # bytes
_MOST_VALUES = 200_000  # once YAML's aliases are spelt out
_LONGEST_CAUSE = 400  # characters of the parser's message
_LONGEST_NAME = 200  # bytes
_NAMED_LAMBDAS = 30  # room in the grid for λ = 0 and the values that `choose` and `show` name
_SEEDS = {"book": range(1, 2**31 - 1), "legacy": range(2**32)}


class _Loader(yaml.SafeLoader):
    """Plain data only, and a key given twice is an error, not a silent override."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML would take `rows: 10:50` for 650, in base 60."""
        return str(node.value) if ":" in node.value else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole_number)


def _check_unfolded_size(root: yaml.Node) -> None:
    waiting = [root]
    for _ in range(_MOST_VALUES):
        node = waiting.pop()
        if isinstance(node, yaml.MappingNode):
            waiting += [child for pair in node.value for child in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        if not waiting:
            return
        if len(waiting) > _MOST_VALUES:
            break
    raise ValueError(f"its aliases unfold to more than the limit of {_MOST_VALUES:,} values")


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError(f"it is larger than the limit of {_LARGEST_FILE:,} bytes")
        loader = _Loader(path.read_bytes())
        if (root := loader.get_single_node()) is None:
            return None
        _check_unfolded_size(root)
        return loader.construct_document(root)
    except OSError as error:
        raise InputError(
            f"Cannot read the config {path}: {error.strerror}. Check the path."
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError, LookupError, AttributeError) as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(
            f"{path} is not a YAML config: {cause[:_LONGEST_CAUSE]}. Correct it."
        ) from None


def edition(year: int) -> Study:
    """The study of the default config that follows this edition of the book."""
    studies = {study.book: study for study in resolve(read_yaml(DEFAULT_CONFIG)).values()}
    if not year or year not in studies:
        years = " or ".join(str(known) for known in studies if known) or "one that it has"
        raise InputError(f"The default config has no edition {year!r}. Give {years}.")
    return studies[year]


def resolve(
    config: object, beside: Path | None = None, files_exist: bool = True
) -> dict[str, Study]:
    """Each study by its name. A relative path is taken from `beside` if it exists there.

    Without `files_exist`, paths stay as they are written, for another rule to make.
    """
    studies = {}
    for name, settings in schema.checked(config)["studies"].items():
        try:
            study = _with_derived_defaults(Study.from_dict(settings, name))
        except InputError as error:
            raise schema.SettingError(f"Study {name!r}", None, str(error).rstrip(".")) from None
        if problem := _problem(study):
            raise schema.SettingError(f"Study {name!r}", None, problem)
        if study.file and files_exist:
            path, test = study.file.path, study.file.test
            file = replace(
                study.file, path=_locate(path, beside), test=test and _locate(test, beside)
            )
            study = replace(study, file=file)
        studies[name] = study
    if len({name.casefold() for name in studies}) < len(studies):
        raise InputError("Two studies' names differ only in letter case. Rename one.")
    return studies


def _with_derived_defaults(study: Study) -> Study:
    top = study.top_degree
    degrees = study.show.degrees or {min(degree, top) for degree in (0, 1, 3, top)}
    return replace(
        study,
        grid=replace(study.grid, max_degree=None if study.grid.max_degree is None else top),
        show=replace(study.show, degrees=tuple(sorted(degrees))),
    )


def _locate(given: Path, beside: Path | None) -> Path:
    try:
        path = given.expanduser()
        if beside and (beside / path).exists():
            path = beside / path
        path.stat()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"Cannot read {given}: {cause}. Check the path.") from None
    return path.parent.resolve() / path.name


def _is_folder_name(name: str) -> bool:
    return (
        name.isprintable()
        and 0 < len(name.encode()) <= _LONGEST_NAME
        and name == name.strip()
        and not name.startswith((".", "~"))
        and set(name).isdisjoint("/\\{}<>")
    )


def _problem(study: Study) -> str | None:
    """What the schema cannot say."""
    grid, most_lambdas = study.grid, MAX_LAMBDAS - _NAMED_LAMBDAS
    if not _is_folder_name(study.name):
        return (
            f"its name is that of a folder: use up to {_LONGEST_NAME} bytes, "
            "no / \\ { } < > and no . first"
        )
    if catalogue.measured(study) == catalogue.generated(study):
        return "give either `generator` or `file`"
    if study.top_degree > MAX_DEGREE:
        return f"the degree is past the limit of {MAX_DEGREE}; lower it"
    if grid.ln_lambda.count + len(grid.extra_ln_lambda) > most_lambdas:
        return f"the grid is past the limit of {most_lambdas:,} values of λ; lower the count"
    if isinstance(study.choose.validation, int) and study.choose.validation > MAX_FOLDS:
        return f"validation is past the limit of {MAX_FOLDS} folds; lower it"
    if max(study.show.degrees) > study.top_degree:
        return "show.degrees goes past grid.max_degree; raise that, or remove the degree"
    if study.file and (study.book or study.replicates.count):
        return "`book` and `replicates` need a generator; remove them"
    if problem := _file_problem(study):
        return problem
    if study.generator and (problem := _generator_problem(study.generator, study)):
        return problem
    stems = {figure.name: figure.stem(study) for figure in catalogue.possible_figures(study)}
    for wanted in study.show.figures or ():
        if wanted not in (*stems, *stems.values()):
            return f"it has no figure {wanted!r}; use {', '.join(stems.values())}"
    return None


def _file_problem(study: Study) -> str | None:
    prepare, choose = study.prepare, study.choose
    if study.file is None:
        if prepare != AS_GIVEN or choose.max_error is not None:
            return "`prepare` and choose.max_error need a file; remove them"
    elif prepare.weight and study.file.options.sigma:
        return "--weight and --sigma both weight the rows; keep one"
    elif study.file.test and catalogue.many_curves(study):
        return "--test is for one curve; leave it out, and use predict --file on the test rows"
    return None


def _generator_problem(generator: GeneratorSettings, study: Study) -> str | None:
    if (seeds := _SEEDS.get(generator.random)) and generator.seed not in seeds:
        return f"the {generator.random} stream takes a seed from {seeds[0]} to {seeds[-1]}"
    if study.replicates.count == 1:
        return "a variance takes two replicates or more; raise replicates.count"
    rows = sum({*generator.sizes, *study.replicates.sizes}) * max(study.replicates.count, 1)
    if rows > MAX_GENERATED:
        return f"it generates more than the limit of {MAX_GENERATED:,} rows; lower sizes or count"
    return None
