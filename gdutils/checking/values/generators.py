"""Iterators and random generators as arguments. Each call gets a new one in the same state."""

import json
import random
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from typing import Any

import numpy as np

from gdutils.checking.values.model import MAX_ITEMS, Converter, ValueType

# By id: an iterator and its items. The build encodes a case several times, and can read it once.
_consumed_iterators: dict[int, tuple[Iterator[Any], list[Any]]] = {}


def encode_iterator(iterator: Iterator[Any], encode_item: Converter) -> Any:
    """Return the items of `iterator` as JSON data. Raise ValueError if there are too many."""
    if id(iterator) not in _consumed_iterators:
        _consumed_iterators[id(iterator)] = iterator, list(islice(iterator, MAX_ITEMS + 1))
    items = _consumed_iterators[id(iterator)][1]
    if len(items) > MAX_ITEMS:
        raise ValueError(
            f"a generator of more than {MAX_ITEMS} items is not data: use Given(maker)"
        )
    return {"$iterator": encode_item(items)}


def _encode_random_generator(generator: Any, encode_item: Converter) -> Any:
    """Encode the state as text, so that it is not mistaken for numbers of the case."""
    name = f"{type(generator).__module__.partition('.')[0]}.{type(generator).__name__}"
    if name == "torch.Generator":
        state = generator.get_state().tolist()
    elif isinstance(generator, np.random.Generator):
        state = generator.bit_generator.state
    elif isinstance(generator, np.random.RandomState):
        state = generator.get_state()
    else:
        state = generator.getstate()
    return {"$random": name, "state": json.dumps(state, default=np.ndarray.tolist)}


def _decode_random_generator(data: dict[str, Any], decode_item: Converter) -> Any:
    state = json.loads(data["state"])
    generator: Any
    if data["$random"] == "torch.Generator":
        torch = import_module("torch")
        generator = torch.Generator().set_state(torch.tensor(state, dtype=torch.uint8))
    elif data["$random"] == "numpy.Generator":
        generator = np.random.Generator(getattr(np.random, state["bit_generator"])(0))
        generator.bit_generator.state = state
    elif data["$random"] == "numpy.RandomState":
        generator = np.random.RandomState(0)
        generator.set_state(tuple(state))
    else:
        generator = random.Random(0)
        generator.setstate((state[0], tuple(state[1]), state[2]))
    return generator


VALUE_TYPES = (
    ValueType(
        "builtins.generator",
        None,
        "$iterator",
        encode_iterator,
        lambda data, decode_item: (item for item in decode_item(data["$iterator"])),
        lambda data, format_item: f"iter({format_item(data['$iterator'])})",
    ),
    *(
        ValueType(
            class_name,
            None,
            "$random",
            _encode_random_generator,
            _decode_random_generator,
            lambda data, _: f"<a seeded {data['$random']}>",
        )
        for class_name in (
            "numpy.Generator",
            "numpy.RandomState",
            "random.Random",
            "torch.Generator",
        )
    ),
)
