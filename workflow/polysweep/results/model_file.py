"""`model.json`: a model that predicts the same bits without its data. See docs/model-file.md."""

import hashlib
import json
import math
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from polysweep.digits import ln
from polysweep.errors import InputError
from polysweep.fitting.model.lazy import Lazy
from polysweep.fitting.model.model import Labels, Model, Uncertainty
from polysweep.fitting.model.nested import Nested
from polysweep.fitting.model.noise import Noise
from polysweep.fitting.solve.objective import Objective
from polysweep.scales import IDENTITY, Days

FORMAT_VERSION = 1
_UNCERTAINTY = (
    "standard_errors",
    "covariance",
    "residual_sd",
    "r_squared",
    "chi2_per_dof",
    "correlation",
    "noise_sd",
    "dof",
)
_LARGEST_FILE = 1 << 20  # bytes; a model of degree 30 takes a tenth of that


def strict_json(value: Any) -> Any:
    """Lists for arrays and tuples, and None for numbers that JSON lacks."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_dict(model: Model) -> dict[str, Any]:
    origin = model.x_scale.origin if isinstance(model.x_scale, Days) else None
    content: dict[str, Any] = strict_json(
        {
            "format_version": FORMAT_VERSION,
            "degree": model.degree,
            "lambda": model.lam,
            "ln_lambda": ln(model.lam),
            "weights": model.weights,
            "objective": str(model.objective),
            **asdict(model.objective),
            "rows_used": model.rows_used,
            "x_name": model.labels.x_name,
            "t_name": model.labels.t_name,
            "x_origin": origin,
            "rows_dropped": model.labels.rows_dropped,
            "x_unit": "day" if origin else None,
            "x_range": model.x_range,
            "curve": asdict(model.curve),
            **{key: getattr(model.uncertainty, key) for key in _UNCERTAINTY},
            "band": [asdict(term) for term in model.uncertainty.band],
        }
    )
    return content | {"checksum": _checksum(content)}


def _checksum(content: dict[str, Any]) -> str:
    """Of all that bears on a number. It survives reformatting, and the names may be edited."""

    def canonical(value: Any) -> Any:
        if isinstance(value, dict):
            return [canonical(value[key]) for key in sorted(value)]
        if isinstance(value, list):
            return [canonical(item) for item in value]
        return (float(value) + 0.0).hex() if type(value) in (int, float) else value

    keys = ["degree", "lambda", "weights", "rows_used", "x_origin", "x_range", "curve"]
    keys += [*(field.name for field in fields(Objective)), *_UNCERTAINTY, "band"]
    summed = json.dumps(canonical({key: content[key] for key in keys}))
    return hashlib.sha256(summed.encode()).hexdigest()[:16]


def _from_dict(content: dict[str, Any]) -> Model:
    def numbers(value: Any) -> Any:
        return np.array(value, dtype=np.float64)  # null becomes NaN

    def nested(value: dict[str, Any]) -> Nested:
        return Nested(*(tuple(numbers(value[key]).tolist()) for key in ("centres", "coefficients")))

    if content["checksum"] != _checksum(content):
        raise ValueError("its numbers do not match its checksum")
    scalars = ("residual_sd", "r_squared", "chi2_per_dof")
    dof = math.inf if content["dof"] is None else float(content["dof"])
    uncertainty = Uncertainty(
        standard_errors=numbers(content["standard_errors"]),
        covariance=numbers(content["covariance"]),
        r_squared_about_mean=math.nan,
        noise=Noise(
            float(numbers(content["noise_sd"])), dof, content["correlation"], known=dof == math.inf
        ),
        lazy_band=Lazy.of(tuple(map(nested, content["band"]))),
        **{key: float(numbers(content[key])) for key in scalars},
    )
    names = str(content["x_name"]), str(content["t_name"])
    if (origin := content["x_origin"]) is not None:
        np.datetime64(origin)  # raises unless it is a date
    return Model(
        numbers(content["weights"]),
        float(content["lambda"]),
        Objective(*(content[field.name] for field in fields(Objective))),
        tuple(numbers(content["x_range"]).tolist()),
        int(content["rows_used"]),
        Lazy.of(nested(content["curve"])),
        Lazy.of(uncertainty),
        x_scale=IDENTITY if origin is None else Days(origin),
        labels=Labels(*names, int(content["rows_dropped"])),
    )


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model as JSON, whole or not at all."""
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in to_dict(model).items()
    )
    partial = Path(f"{os.fspath(path)}.{os.getpid()}.partial")
    try:
        partial.write_bytes(("{\n" + ",\n".join(lines) + "\n}\n").encode())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a `model.json`, or the one in a study's folder."""
    file = Path(path, "model.json") if Path(path).is_dir() else Path(path)
    try:
        with file.open("rb") as stream:
            content = json.loads(stream.read(_LARGEST_FILE))
        version = content["format_version"]
        if version == FORMAT_VERSION:
            return _from_dict(content)
        if not version > FORMAT_VERSION:
            raise ValueError(f"there is no format version {version}")
    except OSError as error:
        raise InputError(
            f"Cannot read the model {file}: {error.strerror}. Check the path."
        ) from None
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{file} is damaged, or is not one polysweep model: {cause}. Restore it, or fit again."
        ) from None
    raise InputError(
        f"{file} has format version {version}, newer than this polysweep reads "
        f"({FORMAT_VERSION}). Upgrade polysweep."
    )
