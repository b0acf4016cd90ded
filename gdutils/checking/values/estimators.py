"""The estimators of scikit-learn as arguments. The library is imported only to decode one."""

from importlib import import_module
from inspect import signature
from typing import Any

from gdutils.checking.values.model import Converter, ValueType


def _encode_estimator(estimator: Any, encode_item: Converter) -> Any:
    cls, parameters = type(estimator), estimator.get_params(deep=False)
    if cls.__module__.partition(".")[0] != "sklearn":
        raise ValueError(f"{cls.__name__} is not a class of sklearn: pass it as Given(maker, ...)")
    defaults = signature(cls).parameters
    # Students may have another version, in which a default parameter does not exist.
    changed_parameters = {
        name: value
        for name, value in parameters.items()
        if name not in defaults or repr(value) != repr(defaults[name].default)
    }
    fitted_state = {
        name: value for name, value in vars(estimator).items() if name not in parameters
    }
    is_fitted = any(name.endswith("_") for name in fitted_state)
    try:
        state = encode_item(fitted_state if is_fitted else {})
    except ValueError:
        raise ValueError(
            f"a fitted {cls.__name__} is not data: pass it unfitted, with its training data"
        ) from None
    return {
        "$estimator": cls.__name__,
        "package": cls.__module__.partition("._")[0],
        "parameters": encode_item(changed_parameters),
        "state": state,
    }


def _decode_estimator(data: dict[str, Any], decode_item: Converter) -> Any:
    cls = getattr(import_module(data["package"]), data["$estimator"])
    estimator = cls(**decode_item(data["parameters"]))
    vars(estimator).update(decode_item(data["state"]))
    return estimator


def _describe_estimator(data: dict[str, Any], format_item: Converter) -> str:
    settings = (f"{name}={format_item(value)}" for name, value in data["parameters"].items())
    return f"{data['$estimator']}({', '.join(settings)}){'.fit(...)' if data['state'] else ''}"


VALUE_TYPES = (
    ValueType(
        "sklearn.BaseEstimator",
        None,
        "$estimator",
        _encode_estimator,
        _decode_estimator,
        _describe_estimator,
    ),
)
