"""Encode the arguments of a case as JSON data, from which every call gets a new copy."""

from collections.abc import Callable, Iterator
from typing import Any

from gdutils.checking.loader import import_lab_module
from gdutils.checking.values import DECODERS, DESCRIBERS, get_value_type
from gdutils.checking.values.generators import encode_iterator

# Only these are decoded from a student's process, since the others import and call libraries.
_DATA_TAGS = {"$array", "$tuple", "$set", "$frozenset"}
_LIBRARY_TAGS = DECODERS.keys() - _DATA_TAGS
_TAGS = {"$given", "$dict", "$other", "$scalar", *DECODERS}


class Given:
    """An argument, such as a mock function, that `maker(**settings)` creates for each call.

    `maker` is defined in gdutils or in a module beside the lab's notebook. The first line of its
    docstring describes the argument to the student.
    """

    def __init__(self, maker: Callable[..., Any], /, **settings: Any) -> None:
        self.maker, self.settings = maker, settings


def get_qualified_name(function: Callable[..., Any]) -> str:
    """Return "module.name" for `function`. Raise ValueError if it cannot be imported by name."""
    name = getattr(function, "__qualname__", repr(function))
    if not name.isidentifier() or function.__module__ == "__main__":
        raise ValueError(f"{name} must be defined with `def` at the top level of a module")
    return f"{function.__module__}.{function.__name__}"


def import_function(name: str) -> Callable[..., Any]:
    """Return the function whose qualified name is `name`."""
    module_name, _, function_name = name.rpartition(".")
    return getattr(import_lab_module(module_name), function_name)


def encode_argument(value: Any) -> Any:
    """Return `value` as JSON data, from which `decode_argument` rebuilds it."""
    shared_objects: dict[int, tuple[str, Any]] = {}  # By id: its key, and the object itself.

    def encode(item: Any) -> Any:
        if isinstance(item, Given):
            return {"$given": get_qualified_name(item.maker), "settings": encode(item.settings)}
        if isinstance(item, Iterator):
            return encode_iterator(item, encode)
        data = encode_data(item, encode)
        if get_value_type(type(item)).is_shared:
            key, _ = shared_objects.setdefault(id(item), (str(len(shared_objects)), item))
            return data | {"$shared": key}
        return data

    return encode(value)


def decode_argument(data: Any) -> Any:
    """Return a new copy of the value in `data`, calling the `maker` of each Given in it."""
    shared_objects: dict[str, Any] = {}

    def decode(item: Any) -> Any:
        if not isinstance(item, dict):
            return list(map(decode, item)) if isinstance(item, list) else item
        if "$given" in item:
            return import_function(item["$given"])(**decode(item["settings"]))
        for tag in _LIBRARY_TAGS & item.keys():
            value = DECODERS[tag](item, decode)
            return shared_objects.setdefault(item["$shared"], value) if "$shared" in item else value
        return decode_data(item, decode)

    return decode(data)


def describe_library_argument(data: Any, format_item: Callable[[Any], str]) -> str:
    """Format the encoded `data` if it is an object of a library, and otherwise return ""."""
    tags = DESCRIBERS.keys() & data.keys() if isinstance(data, dict) else ()
    return next((DESCRIBERS[tag](data, format_item) for tag in tags), "")


def encode_data(value: Any, encode_item: Callable[[Any], Any]) -> Any:
    """Encode a value other than a Given, with `encode_item` for the values inside it."""
    if encoder := get_value_type(type(value)).encode:
        return encoder(value, encode_item)
    if isinstance(value, list):
        return list(map(encode_item, value))
    if isinstance(value, dict):
        if all(isinstance(key, str) and key not in _TAGS for key in value):
            return {key: encode_item(item) for key, item in value.items()}
        return {"$dict": [[encode_item(key), encode_item(item)] for key, item in value.items()]}
    if value is None or isinstance(value, int | float | str):
        return value
    raise ValueError(f"{value!r} is not data: pass it as Given(maker, ...)")


def decode_data(data: Any, decode_item: Callable[[Any], Any]) -> Any:
    """Reverse `encode_data`. Unlike `decode_argument`, this calls no function named in `data`."""
    if isinstance(data, list):
        return list(map(decode_item, data))
    if not isinstance(data, dict):
        return data
    if "$dict" in data:
        return dict(decode_item(data["$dict"]))
    for tag in _DATA_TAGS & data.keys():
        return DECODERS[tag](data, decode_item)
    return {key: decode_item(item) for key, item in data.items()}
