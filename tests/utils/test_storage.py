"""Dataclasses are stored under explicit keys, and unreadable data is an error."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import pytest

from autograder.utils.errors import UserError
from autograder.utils.storage import JsonFormat, Key, to_json_data


class Color(StrEnum):
    RED = "red"


@dataclass(frozen=True)
class Child:
    point_count: Annotated[float, Key("points")]


@dataclass(frozen=True)
class Parent:
    display_name: Annotated[str, Key("name")]
    children: Annotated[dict[str, Child], Key("by_cell")] = field(default_factory=dict)
    first_child: Annotated[Child | None, Key("first")] = None
    labels: Annotated[list[str], Key("tags")] = field(default_factory=list)
    is_late: Annotated[bool, Key("late")] = False
    timestamp: Annotated[datetime | None, Key("time")] = None
    color: Annotated[Color, Key("colour")] = Color.RED
    nickname: Annotated[str | None, Key("alias")] = None
    indexes: Annotated[tuple[int, ...], Key("numbers")] = ()


FORMAT = JsonFormat(Parent)


def test_round_trip_uses_declared_keys(tmp_path):
    value = Parent(
        "a", {"x": Child(2)}, Child(0.5), ["t"], True, datetime(2026, 1, 2), indexes=(1,)
    )
    path = tmp_path / "parent.json"
    assert FORMAT.read_file(path) is None
    FORMAT.write_file(path, value)
    assert json.loads(path.read_text()) == {
        "version": 1,
        "name": "a",
        "by_cell": {"x": {"points": 2}},
        "first": {"points": 0.5},
        "tags": ["t"],
        "late": True,
        "time": "2026-01-02T00:00:00",
        "colour": "red",
        "alias": None,
        "numbers": [1],
    }
    assert FORMAT.read_file(path) == value
    assert FORMAT.read_file(path).color is Color.RED
    assert to_json_data([Child(1)]) == [{"points": 1}]


def test_data_without_version_is_migrated_from_version_1():
    second_format = JsonFormat(Parent, [lambda data: {"name": data["title"]}])
    assert FORMAT.deserialize('{"name": "a"}', "row") == Parent("a")
    assert second_format.deserialize('{"title": "a"}', "row") == Parent("a")
    assert second_format.deserialize(second_format.serialize(Parent("a")), "row") == Parent("a")


def test_newer_version_is_an_error():
    with pytest.raises(UserError, match="row 7 has format version 2.*Upgrade gdlabs"):
        FORMAT.deserialize('{"version": 2, "name": "a"}', "row 7")


@pytest.mark.parametrize(
    "text",
    [
        "",
        b"\xff\xfe\xfd",
        "[]",
        "{}",
        '{"name": null}',
        '{"name": "a", "version": "1"}',
        '{"name": "a", "version": 0}',
        '{"name": "a", "unknown": 1}',
        '{"name": "a", "tags": "abc"}',
        '{"name": "a", "late": "no"}',
        '{"name": "a", "alias": 3}',
        '{"name": "a", "by_cell": 3}',
        '{"name": "a", "first": 3}',
        '{"name": "a", "by_cell": {"x": {"points": "2"}}}',
    ],
)
def test_invalid_data_is_an_error_that_names_its_source(text):
    with pytest.raises(UserError, match="row 7 is damaged"):
        FORMAT.deserialize(text, "row 7")


def test_field_without_key_is_rejected():
    @dataclass
    class Undeclared:
        name: str

    with pytest.raises(NotImplementedError, match="Undeclared.name declares no Key"):
        to_json_data(Undeclared("a"))
