"""From a config as people type it to checked settings with every default filled in."""

import difflib
import math
import reprlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from polysweep.errors import InputError
from polysweep.limits import MAX_DEGREE, MAX_GENERATED, MAX_LAMBDAS
from polysweep.study.paths import SCHEMA

Settings = dict[str, Any]
_LARGEST_FILE = 1 << 20  # bytes
_MOST_VALUES = 200_000  # once YAML's aliases are spelt out


class _Loader(yaml.SafeLoader):
    """Plain data only, and a key given twice is an error, not a silent override."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value!r} is given twice", key.start_mark
                )
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return node


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError(f"it is larger than the limit of {_LARGEST_FILE:,} bytes")
        loader = _Loader(path.read_bytes())
        node = loader.get_single_node()
        waiting = [node]
        for _ in range(_MOST_VALUES):
            if not waiting:
                return node and loader.construct_document(node)
            item = waiting.pop()
            children = item if isinstance(item, tuple) else getattr(item, "value", ())
            waiting += () if isinstance(children, str) else children
        raise ValueError(f"its aliases unfold to more than the limit of {_MOST_VALUES:,} values")
    except OSError as error:
        raise InputError(
            f"Cannot read the config {path}: {error.strerror}. Check the path."
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError, KeyError, AttributeError) as error:
        cause = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise InputError(f"{path} is not a YAML config: {cause[:400]}. Correct it.") from None


def _as_scalar(value: Any, kinds: list[str]) -> Any:
    """YAML takes 1e-8 and -inf for text and 2024 for a number; `--config` makes all of it text."""
    text = str(value).strip().lower()
    if "boolean" in kinds and text in ("true", "false"):
        return text == "true"
    if "integer" in kinds and text.isascii() and text.isdigit() and len(text) < 100:
        return int(text)
    if "number" in kinds or "integer" in kinds:
        with suppress(ValueError):
            number = float(text.replace(".inf", "inf").replace("−", "-"))
            if not math.isfinite(number):
                return str(number)
            return int(number) if "integer" in kinds and number.is_integer() else number
        return text if isinstance(value, str) else value
    return str(value) if "string" in kinds else value


def _conform(value: Any, schema: dict[str, Any], place: str, for_file: bool) -> Any:
    """Give values the schema's types, where they can take them, and fill in its defaults."""
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    if value is None and kinds != ["object"]:
        return None
    if kinds == ["object"]:
        value = {} if value is None else value
        if isinstance(value, str) and schema.get("required") == ["path"]:
            value = {"path": value}
        if not isinstance(value, dict):
            return value
        given, known = {str(key): item for key, item in value.items()}, schema.get("properties", {})
        for_file = for_file or "file" in given
        for key, rule in known.items():
            if given.get(key) is None and "default" in rule:
                given[key] = rule[
                    "fileDefault" if for_file and "fileDefault" in rule else "default"
                ]
        for key in given:
            rule = known.get(key, schema["additionalProperties"])
            if not rule:
                near = difflib.get_close_matches(key.lower(), known, n=1)
                remedy = f"Did you mean {near[0]!r}?" if near else f"Use {', '.join(known)}."
                raise InputError(f"The config has an unknown key {place + key!r}. {remedy}")
            given[key] = _conform(given[key], rule, f"{place}{key}.", for_file and bool(known))
        return given
    if "array" in kinds and (isinstance(value, list) or "string" not in kinds):
        items = value if isinstance(value, list) else [value]
        return [_conform(item, schema["items"], place, for_file) for item in items]
    if isinstance(value, list | dict):
        return value
    value = _as_scalar(value, kinds)
    return (
        value.lower()
        if isinstance(value, str) and ("enum" in schema or "then" in schema)
        else value
    )


def resolve(config: Any, beside: Path | None = None) -> dict[str, Settings]:
    """Each study's settings. A relative path is taken from `beside` if it exists there."""
    schema = yaml.load(SCHEMA.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    config = _conform(config, schema, "", False)
    error = jsonschema.exceptions.best_match(
        jsonschema.Draft202012Validator(schema).iter_errors(config)
    )
    if error is not None:
        place = ".".join(map(str, error.absolute_path)) or "the top level"
        message = error.message.replace(repr(error.instance), reprlib.repr(error.instance))
        if error.validator in ("maxItems", "maxProperties", "maxLength"):
            message += f"; the limit is {error.validator_value}"
        raise InputError(f"In the config, at {place}: {message}. Correct it.")
    studies: dict[str, Settings] = config["studies"]
    if len({name.casefold() for name in studies}) < len(studies):
        raise InputError("Two studies' names differ only in letter case. Rename one.")
    for name, study in studies.items():
        if problem := _problem(name, study):
            raise InputError(f"Study {name!r}: {problem}.")
        _complete(study, beside)
    return studies


def _problem(name: str, study: Settings) -> str | None:
    """What the schema cannot say."""
    grid, generator, replicates = study["grid"], study.get("generator"), study["replicates"]
    if not (0 < len(name.encode(errors="replace")) <= 200 and name.isprintable()) or (
        name[0] in ".~" or name != name.strip() or set(name) & set("/\\{}<>")
    ):
        return "its name is that of a folder: use up to 200 bytes, no / \\ { } < > and no . first"
    if ("file" in study) == (generator is not None):
        return "give either `generator` or `file`"
    if max(grid["max_degree"], study["choose"]["degree"] or 0) > MAX_DEGREE:
        return f"the degree is past the limit of {MAX_DEGREE}; lower it"
    if grid["ln_lambda"]["count"] + len(grid["extra_ln_lambda"]) > MAX_LAMBDAS - 30:
        return f"the grid is past the limit of {MAX_LAMBDAS - 30:,} values of λ; lower the count"
    if max(study["show"]["degrees"], default=0) > grid["max_degree"]:
        return "show.degrees goes past grid.max_degree; raise that, or remove the degree"
    if generator is None:
        unfit = study["book"] or replicates["count"]
        return "`book` and `replicates` need a generator; remove them" if unfit else None
    if generator["random"] == "book" and not 0 < generator["seed"] < 2**31 - 1:
        return f"the book's stream takes a seed from 1 to {2**31 - 2}"
    if replicates["count"] == 1:
        return "a variance takes two replicates or more; raise replicates.count"
    sizes = sum({*generator["sizes"], *replicates["sizes"]})
    if sizes * max(replicates["count"], 1) > MAX_GENERATED:
        return f"it generates more than the limit of {MAX_GENERATED:,} rows; lower sizes or count"
    return None


def _complete(study: Settings, beside: Path | None) -> None:
    """The defaults that depend on other settings."""
    grid, show = study["grid"], study["show"]
    top = grid["max_degree"] = max(grid["max_degree"], study["choose"]["degree"] or 0)
    show["degrees"] = sorted(show["degrees"] or {min(degree, top) for degree in (0, 1, 3, top)})
    for key in ("path", "test"):
        if (given := study.get("file", {}).get(key)) is not None:
            try:
                path = Path(given).expanduser()
                found = beside / path if beside and (beside / path).exists() else path
                found.stat()
            except (OSError, ValueError, RuntimeError) as error:
                cause = getattr(error, "strerror", error)
                raise InputError(f"Cannot read {given}: {cause}. Check the path.") from None
            study["file"][key] = str(found.parent.resolve() / found.name)
