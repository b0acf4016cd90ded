"""Versioned JSON storage for dataclasses, with keys that do not depend on field names.

    @dataclass(frozen=True)
    class Release:
        notebook_names: Annotated[list[str], Key("notebooks")]

    RELEASE_FORMAT = JsonFormat(Release)
    release = RELEASE_FORMAT.read_file(path)

Every field, in nested dataclasses too, must declare a `Key`. A new field with a default needs no
new version. Any other change of the keys or their meaning needs a migration.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, get_origin, get_type_hints

from cattrs import BaseValidationError, override, transform_error
from cattrs.cols import list_structure_factory
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn
from cattrs.preconf.json import make_converter

from autograder.utils.errors import UserError
from autograder.utils.files import write_atomically

T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]

_VERSION_KEY = "version"


@dataclass(frozen=True)
class Key:
    """The name under which a field is stored or sent, as in `Annotated[str, Key("lab")]`."""

    name: str


@dataclass(frozen=True)
class JsonFormat(Generic[T]):
    """The versioned JSON representation of the dataclass `data_class`.

    Data without a "version" key is version 1. `migrations[0]` converts the JSON object of
    version 1 to version 2, and so on. `remedy` is a sentence that ends the message of the error
    for unreadable data.
    """

    data_class: type[T]
    migrations: Sequence[Migration] = ()
    remedy: str = "Restore it from a backup."

    @property
    def version(self) -> int:
        """The version that `serialize` writes."""
        return len(self.migrations) + 1

    def serialize(self, value: T, indent: int | None = None) -> str:
        """Return the JSON text of `value`, including the format version."""
        return json.dumps({_VERSION_KEY: self.version} | to_json_data(value), indent=indent)

    def deserialize(self, text: str | bytes, source: str | Path) -> T:
        """Parse `text`. Raise a UserError that names `source` if it is invalid or too new."""
        try:
            data = _require_type(json.loads(text), dict)
            version = _require_type(data.pop(_VERSION_KEY, 1), int)
            if version > self.version:
                raise UserError(
                    f"{source} has format version {version}, but this gdlabs reads versions up to "
                    f"{self.version}. Upgrade gdlabs."
                )
            if version < 1:
                raise ValueError(f"format version {version} does not exist")
            for migrate in self.migrations[version - 1 :]:
                data = migrate(data)
            return from_json_data(data, self.data_class)
        except (ValueError, TypeError, LookupError) as error:
            raise UserError(f"{source} is damaged ({error}). {self.remedy}") from error

    def read_file(self, path: Path) -> T | None:
        """Return the value stored at `path`, or None if there is no such file."""
        try:
            return self.deserialize(path.read_bytes(), path)
        except FileNotFoundError:
            return None

    def write_file(self, path: Path, value: T) -> None:
        """Replace the file at `path` atomically with the JSON text of `value`."""
        write_atomically(path, self.serialize(value, indent=1).encode())


def to_json_data(value: Any) -> Any:
    """Convert `value` to dicts, lists and scalars, with each field under its `Key`. No version."""
    return _converter.unstructure(value)


def from_json_data(data: Any, data_type: type[T]) -> T:
    """Invert `to_json_data`. Raise ValueError for a missing key, an unknown key or a wrong type."""
    try:
        return _converter.structure(data, data_type)
    except BaseValidationError as error:
        raise ValueError("; ".join(transform_error(error))) from error


def _require_type(value: Any, expected_type: type) -> Any:
    """Reject what cattrs would coerce, such as None to "None" or "no" to True."""
    if type(value) is not expected_type:
        raise TypeError(f"expected {expected_type.__name__}, got {type(value).__name__}")
    return value


def _structure_float(value: Any, _: type) -> float:
    return float(value) if type(value) is int else _require_type(value, float)


def _make_list_hook(list_type: Any) -> Callable[[Any, Any], Any]:
    structure_list = list_structure_factory(list_type, _converter)
    return lambda value, _: structure_list(_require_type(value, list), list_type)


def _get_key_overrides(data_class: type) -> dict[str, Any]:
    hints = get_type_hints(data_class, include_extras=True)
    overrides = {}
    for field in fields(data_class):
        metadata = getattr(hints[field.name], "__metadata__", ())
        keys = [key for key in metadata if isinstance(key, Key)]
        if not keys:
            raise NotImplementedError(f"{data_class.__name__}.{field.name} declares no Key")
        overrides[field.name] = override(rename=keys[0].name)
    return overrides


_converter = make_converter(forbid_extra_keys=True)
_converter.register_structure_hook(str, lambda value, cls: cls(_require_type(value, str)))
_converter.register_structure_hook(int, lambda value, cls: cls(_require_type(value, int)))
_converter.register_structure_hook(bool, _require_type)
_converter.register_structure_hook(float, _structure_float)
_converter.register_structure_hook_factory(
    lambda data_type: get_origin(data_type) is list, _make_list_hook
)
_converter.register_structure_hook_factory(
    is_dataclass, lambda cls: make_dict_structure_fn(cls, _converter, **_get_key_overrides(cls))
)
_converter.register_unstructure_hook_factory(
    is_dataclass, lambda cls: make_dict_unstructure_fn(cls, _converter, **_get_key_overrides(cls))
)
