"""Values as people type them, given the schema's types and defaults, and checked against it."""

import difflib
import math
import reprlib
from functools import cache
from typing import Any

import jsonschema
import yaml

from polysweep.errors import InputError
from polysweep.study.paths import SCHEMA

Rule = dict[str, Any]  # a part of the schema
_MOST_DIGITS = 100  # of a whole number that is read exactly


class SettingError(InputError):
    """Its parts let a command name the option that was typed, in place of the key."""

    def __init__(self, place: str, key: str | None, problem: str) -> None:
        super().__init__(f"{place}: {problem}.")
        self.key, self.problem = key, problem


@cache
def _schema() -> Rule:
    return dict(yaml.load(SCHEMA.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def checked(config: object) -> dict[str, Any]:
    """The config with every default filled in. Raises at the first value that does not fit."""
    config = _conform(config, _schema(), place="", for_file=False)
    errors = jsonschema.Draft202012Validator(_schema()).iter_errors(config)
    if (error := jsonschema.exceptions.best_match(errors)) is not None:
        place = ".".join(map(str, error.absolute_path)) or "the top level"
        message = error.message.replace(repr(error.instance), reprlib.repr(error.instance))
        if error.validator == "enum":
            choices = ", ".join(str(choice) for choice in error.schema["enum"] if choice)
            message = f"{reprlib.repr(error.instance)} is not one of {choices}"
        elif error.validator in ("maxItems", "maxProperties", "maxLength"):
            message += f"; the limit is {error.validator_value}"
        key = ".".join(map(str, list(error.absolute_path)[2:4]))  # within its study
        raise SettingError(f"In the config, at {place}", key, f"{message}. Correct it")
    assert isinstance(config, dict)
    return config


def _conform(value: object, rule: Rule, place: str, for_file: bool) -> object:
    """A value that cannot take the rule's type is left for the check to name."""
    kinds = rule["type"] if isinstance(rule["type"], list) else [rule["type"]]
    if kinds == ["object"]:
        return _conform_section(value, rule, place, for_file)
    if value is None:
        return None
    if "array" in kinds and (isinstance(value, list | tuple) or "string" not in kinds):
        items = value if isinstance(value, list | tuple) else [value]
        return [_conform(item, rule["items"], place, for_file) for item in items]
    if isinstance(value, list | dict):
        return value
    value = _as_scalar(value, kinds)
    is_keyword = "enum" in rule or "then" in rule
    return value.lower() if is_keyword and isinstance(value, str) else value


def _conform_section(value: object, rule: Rule, place: str, for_file: bool) -> object:
    if value is None:
        value = {}
    if isinstance(value, str) and rule.get("required") == ["path"]:
        value = {"path": value}
    if not isinstance(value, dict):
        return value
    given = {str(key): item for key, item in value.items()}
    known = rule.get("properties", {})
    if "file" in known and "file" in given:
        for_file = True
    for key, inner in known.items():
        if given.get(key) is None and "default" in inner:
            given[key] = inner["default"]
            if for_file and "fileDefault" in inner:
                given[key] = inner["fileDefault"]
    for key in given:
        inner = known.get(key, rule["additionalProperties"])
        if not inner:
            near = difflib.get_close_matches(key.lower(), known, n=1)
            remedy = f"Did you mean {near[0]!r}?" if near else f"Use {', '.join(known)}."
            raise InputError(f"The config has an unknown key {place + key!r}. {remedy}")
        given[key] = _conform(given[key], inner, f"{place}{key}.", for_file)
    return given


def _as_scalar(value: object, kinds: list[str]) -> object:
    """YAML takes 1e-8 and -inf for text and 2024 for a number; `--config` makes all of it text."""
    text = str(value).strip().lower()
    if "boolean" in kinds and text in ("true", "false"):
        return text == "true"
    if "integer" in kinds and text.isascii() and text.isdigit() and len(text) < _MOST_DIGITS:
        return int(text)
    if "number" not in kinds and "integer" not in kinds:
        return str(value) if "string" in kinds else value
    try:
        number = float(text.replace(".inf", "inf").replace("−", "-"))
    except ValueError:
        return str(value) if "string" in kinds else value
    if not math.isfinite(number):
        return str(number)
    return int(number) if "integer" in kinds and number.is_integer() else number
