"""`model.json`: a model that predicts the same bits without its data. See docs/model-file.md."""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import ln
from polysweep.errors import InputError
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.model import Labels, Model, Uncertainty
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.model.noise import Noise, Profile, WeightLaw
from polysweep.fitting.solve.objective import Objective
from polysweep.scales import IDENTITY, TRANSFORMS, Days, Scale

StrPath: TypeAlias = str | os.PathLike[str]

FORMAT_VERSION = 2
LOT_FILE = "models.jsonl"
_GROUP_FIRST = re.compile(rb'\{"group": ?("(?:[^"\\]|\\.)*")')
_NAMES_SHOWN = 5
_OPENING_BYTES = 4096  # A file with no brace in these is not read any further.

_OBJECTIVE = ("penalty", "loss", "through_origin", "weighted")
# The keys that bear on a number, by version. Names and words may be edited.
_SUMMED_IN_1 = (
    *("degree", "lambda", "weights", *_OBJECTIVE, "rows_used", "x_origin", "x_range", "curve"),
    *("standard_errors", "covariance", "residual_sd", "r_squared", "chi2_per_dof"),
    *("correlation", "noise_sd", "dof", "band"),
)
_ADDED_IN_2 = ("x_transform", "t_transform", "fitted_range", "r_squared_about_mean", "noise")
_SUMMED = {1: _SUMMED_IN_1, 2: _SUMMED_IN_1 + _ADDED_IN_2}


def strict_json(value: Any) -> Any:
    """Lists for arrays and tuples, and None for numbers that JSON lacks."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return strict_json(value.tolist())
    if isinstance(value, dict):
        return {key: strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    return value


def to_dict(model: Model) -> dict[str, Any]:
    uncertainty, noise = model.uncertainty, asdict(model.noise)
    origin = model.x_scale.origin if isinstance(model.x_scale, Days) else None
    content: dict[str, Any] = strict_json(
        {
            "format_version": FORMAT_VERSION,
            "degree": model.degree,
            "lambda": model.lam,
            "ln_lambda": ln(model.lam),
            "weights": model.weights,
            "objective": str(model.objective),
            **{key: getattr(model.objective, key) for key in _OBJECTIVE},
            "rows_used": model.rows_used,
            "rows_dropped": model.labels.rows_dropped,
            "x_name": model.labels.x_name,
            "t_name": model.labels.t_name,
            "x_origin": origin,
            "x_unit": "day" if origin else None,
            "x_transform": model.x_scale.kind if model.x_scale.is_transform else None,
            "t_transform": model.t_scale.kind if model.t_scale.is_transform else None,
            "x_range": model.x_range,
            "fitted_range": model.fitted_range,
            "curve": vars(model.curve),
            "standard_errors": uncertainty.standard_errors,
            "covariance": uncertainty.covariance,
            "residual_sd": uncertainty.residual_sd,
            "r_squared": uncertainty.r_squared,
            "r_squared_about_mean": uncertainty.r_squared_about_mean,
            "chi2_per_dof": uncertainty.chi2_per_dof,
            "correlation": noise.pop("correlation"),
            "noise_sd": noise.pop("sd"),
            "dof": noise.pop("dof"),
            "noise": noise,
            "band": [vars(term) for term in uncertainty.band],
            "kept_range": model.kept_range,
            "excluded_lines": model.excluded_lines,
        }
    )
    content["set_aside"] = model.set_aside.tolist()  # There may be millions.
    content["set_aside_lines"] = model.set_aside_lines.tolist()
    return content | {"checksum": _checksum(content)}


def _checksum(content: dict[str, Any]) -> str:
    """It survives reformatting: the order of keys, and how a number is spelt."""

    def canonical(value: Any) -> Any:
        if type(value) is float or type(value) is int:
            return (value + 0.0).hex()
        if isinstance(value, dict):
            return [canonical(value[key]) for key in sorted(value)]
        return [canonical(item) for item in value] if isinstance(value, list) else value

    summed = {key: content[key] for key in _SUMMED[content["format_version"]]}
    return hashlib.sha256(json.dumps(canonical(summed)).encode()).hexdigest()[:16]


def _implied_by_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """The keys that version 2 added."""
    return {
        "x_transform": None,
        "t_transform": None,
        "fitted_range": content["x_range"],
        "r_squared_about_mean": None if content["through_origin"] else content["r_squared"],
        "noise": {"known": content["dof"] is None, "profile": None, "law": None},
        "kept_range": None,
        "excluded_lines": [],
        "set_aside": [],
        "set_aside_lines": [],
    }


def _array(values: Any) -> Array:
    return np.array(values, dtype=np.float64)  # null becomes NaN


def _number(value: Any, null: float = math.nan) -> float:
    return null if value is None else float(value)


def _numbers(values: Any) -> tuple[float, ...]:
    return tuple(map(_number, values))


def _range(ends: Any) -> tuple[float, float]:
    low, high = ends
    return _number(low, null=-math.inf), _number(high, null=math.inf)


def _nested(form: dict[str, Any]) -> Nested:
    return Nested(_numbers(form["centres"]), _numbers(form["coefficients"]))


def _scale(transform: str | None, origin: str | None = None) -> Scale:
    if origin is not None:
        np.datetime64(origin)  # raises unless it is a date
        return Days(origin)
    return IDENTITY if transform is None else TRANSFORMS[transform]


def _noise(content: dict[str, Any]) -> Noise:
    rest = dict(content["noise"])
    profile, law = rest.pop("profile"), rest.pop("law")
    return Noise(
        sd=_number(content["noise_sd"]),
        dof=_number(content["dof"], null=math.inf),
        correlation=_number(content["correlation"]),
        profile=Profile(_numbers(profile["x"]), _numbers(profile["sd"])) if profile else None,
        law=WeightLaw(law["name"], _number(law["unit_sd"])) if law else None,
        **rest,
    )


def from_dict(content: dict[str, Any]) -> Model:
    """The reverse of `to_dict`, for any version so far."""
    if (version := content["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}, newer than this polysweep reads ({FORMAT_VERSION}). "
            "Upgrade polysweep."
        )
    if version not in _SUMMED:
        raise ValueError(f"there is no format version {version}")
    if content["checksum"] != _checksum(content):
        raise ValueError("its numbers do not match its checksum")
    if version == 1:
        content = content | _implied_by_version_1(content)
    uncertainty = Uncertainty(
        standard_errors=_array(content["standard_errors"]),
        covariance=_array(content["covariance"]),
        residual_sd=_number(content["residual_sd"]),
        r_squared=_number(content["r_squared"]),
        r_squared_about_mean=_number(content["r_squared_about_mean"]),
        chi2_per_dof=_number(content["chi2_per_dof"]),
        noise=_noise(content),
        lazy_band=Lazy.of(tuple(map(_nested, content["band"]))),
    )
    return Model(
        weights=_array(content["weights"]),
        lam=float(content["lambda"]),
        objective=Objective(**{key: content[key] for key in _OBJECTIVE}),
        fitted_range=_range(content["fitted_range"]),
        rows_used=int(content["rows_used"]),
        lazy_curve=Lazy.of(_nested(content["curve"])),
        lazy_uncertainty=Lazy.of(uncertainty),
        x_scale=_scale(content["x_transform"], content["x_origin"]),
        t_scale=_scale(content["t_transform"]),
        labels=Labels(str(content["x_name"]), str(content["t_name"]), int(content["rows_dropped"])),
        set_aside=np.array(content["set_aside"], dtype=np.int64),
        set_aside_lines=np.array(content["set_aside_lines"], dtype=np.int64),
        kept_range=_range(content["kept_range"]) if content["kept_range"] else None,
        excluded_lines=tuple(map(int, content["excluded_lines"])),
    )


def save(model: Model | Mapping[Any, Model], path: StrPath) -> None:
    """Write a model as JSON, or many as a line each, whole or not at all."""
    if not isinstance(model, Model):
        return save_lot(((str(group), model[group]) for group in model), path)
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in to_dict(model).items()
    )
    with whole_or_not_at_all(path) as stream:
        stream.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def lot_line(group: str, model: Model, by: str | None = None) -> str:
    """A line of models.jsonl, in ASCII. `by` names the column that told the groups apart."""
    return json.dumps({"group": group, "group_by": by} | to_dict(model))


def save_lot(models: Iterable[tuple[str, Model]], path: StrPath, by: str | None = None) -> None:
    with whole_or_not_at_all(path) as stream:
        stream.writelines(f"{lot_line(group, model, by)}\n".encode() for group, model in models)


@contextmanager
def whole_or_not_at_all(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is written."""
    partial = Path(f"{os.fspath(path)}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _reading(file: Path) -> Iterator[BufferedReader]:
    """Whatever goes wrong inside is told as a fault of the file."""
    try:
        with file.open("rb") as stream:
            if b"{" not in stream.peek()[:_OPENING_BYTES]:
                raise ValueError("it holds no JSON object")
            yield stream
    except InputError as error:
        raise InputError(f"{file} {error}") from None
    except OSError as error:
        raise InputError(
            f"Cannot read the model {file}: {error.strerror}. Check the path."
        ) from None
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{file} is damaged, or is not one polysweep model: {cause}. Restore it, or fit again."
        ) from None


class Lot(Mapping[str, Model]):
    """The models of a models.jsonl, by group. A line is parsed only when it is asked for."""

    def __init__(self, file: Path):
        self.file = file
        self._starts: dict[str, int] = {}
        with _reading(file) as stream:
            start = 0
            for line in stream:
                if not line.isspace():
                    first_key = _GROUP_FIRST.match(line)
                    group = json.loads(first_key[1]) if first_key else json.loads(line)["group"]
                    if self._starts.setdefault(str(group), start) != start:
                        raise InputError(f"has two models of the group {group!r}. Keep one.")
                start += len(line)
            stream.seek(next(iter(self._starts.values())))
            self.by: str | None = json.loads(stream.readline()).get("group_by")

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._starts)

    def __contains__(self, group: object) -> bool:
        return group in self._starts

    def __getitem__(self, group: str) -> Model:
        start = self._starts[group]
        with _reading(self.file) as stream:
            stream.seek(start)
            return from_dict(json.loads(stream.readline()))

    def pick(self, group: str | None) -> Model:
        """The model that a user asked for, if they named one."""
        if group is not None and group in self:
            return self[group]
        names = ", ".join(map(repr, islice(self, _NAMES_SHOWN)))
        names += ", ..." if len(self) > _NAMES_SHOWN else ""
        if group is None:
            raise InputError(
                f"{self.file} has a curve for each group: {names}. Choose one with --group, "
                "or with group= in Python."
            )
        raise InputError(
            f"{self.file} has no curve for the group {group!r}; it has {names}. Check the "
            "spelling, and whether that group could be fitted."
        )


def load_any(path: StrPath, group: str | None = None) -> Model | Lot:
    """One model, or else a lot of which no group was named. `path` may be a study's folder."""
    file = Path(path)
    if file.is_dir():
        file /= LOT_FILE if (file / LOT_FILE).exists() else "model.json"
    with _reading(file) as stream:
        if not (file.name == LOT_FILE or _GROUP_FIRST.match(stream.peek())):
            if group is not None:
                raise InputError("holds one curve, not a group of them. Leave out the group.")
            return from_dict(json.load(stream))
    return Lot(file) if group is None else Lot(file).pick(str(group))


def load(path: StrPath, group: str | None = None) -> Model:
    """Read a model.json or one group of a models.jsonl, or whichever a study's folder holds."""
    found = load_any(path, group)
    return found.pick(group) if isinstance(found, Lot) else found
