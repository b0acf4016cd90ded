"""The registry of value types. To add one, write a module and list it in `_MODULES`."""

from collections.abc import Callable
from functools import lru_cache

from gdutils.checking.values import arrays, estimators, generators, standard, tables, tensors
from gdutils.checking.values.model import ValueType

_MODULES = (standard, arrays, tables, tensors, estimators, generators)
_BY_CLASS_NAME = {entry.class_name: entry for module in _MODULES for entry in module.VALUE_TYPES}
DECODERS = {entry.tag: entry.decode for entry in _BY_CLASS_NAME.values() if entry.decode}
DESCRIBERS = {entry.tag: entry.describe for entry in _BY_CLASS_NAME.values() if entry.describe}
# By tag: the package that decoding it imports.
PACKAGES = {
    entry.tag: entry.class_name.partition(".")[0] for entry in _BY_CLASS_NAME.values() if entry.tag
}
_UNREGISTERED = ValueType("")


def _find_value_type(cls: type) -> ValueType:
    """Return the entry of `cls` or of its nearest registered base class, or else an empty one."""
    names = (f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in cls.__mro__)
    return next((_BY_CLASS_NAME[name] for name in names if name in _BY_CLASS_NAME), _UNREGISTERED)


get_value_type: Callable[[type], ValueType] = lru_cache(maxsize=256)(_find_value_type)
