"""Make the random numbers that student code draws the same in every run.

This covers the global generators of `random`, NumPy and PyTorch, generator objects that a notebook
holds, and the operating system's entropy, from which a generator without a seed is initialised.
"""

import os
import random
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from hashlib import shake_128
from importlib.machinery import ModuleSpec, PathFinder
from itertools import count
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState

_system_urandom, _system_seed = os.urandom, random.Random.seed
_GENERATOR_TYPES = {Generator, RandomState, random.Random}


class _EntropySource:
    """A deterministic replacement for the operating system's entropy."""

    def __init__(self, seed: int) -> None:
        self.seed, self.counter = seed, count()
        # Threads that are already running belong to the host, such as a Jupyter kernel.
        self.host_threads = set(threading.enumerate()) - {threading.current_thread()}


_sources: list[_EntropySource] = []  # One for each active `seed_generators`, the innermost last.


@contextmanager
def seed_generators(
    seed: int = 0, namespace: Mapping[str, Any] | None = None
) -> Iterator[Callable[[], None]]:
    """Yield a function that resets every generator to `seed`, and restore their states on exit.

    `namespace` holds the notebook's variables, whose generator objects are included.
    """
    source = _EntropySource(seed)
    generators = dict(_find_generators(namespace or {}))

    def reset_generators() -> None:
        source.counter = count()
        random.seed(seed)
        np.random.seed(seed)
        _seed_torch(seed)
        for name, generator in generators.items():
            _set_seed(generator, int.from_bytes(_derive_bytes(f"{seed} {name}", 4)))

    with ExitStack() as stack:
        for generator in (random, np.random, *generators.values()):
            stack.callback(_save_state(generator))
        if torch_generator := _get_torch_generator():
            stack.callback(_save_state(torch_generator))
        _sources.append(source)
        stack.callback(_sources.remove, source)
        for owner, attribute, replacement in _PATCHES:
            stack.callback(setattr, owner, attribute, getattr(owner, attribute))
            setattr(owner, attribute, replacement)
        sys.meta_path.insert(0, _TORCH_FINDER)
        stack.callback(sys.meta_path.remove, _TORCH_FINDER)
        yield reset_generators


def _find_generators(namespace: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the generators in variables, default arguments and closures, each with a stable key."""
    for name, value in namespace.items():
        if type(value) in _GENERATOR_TYPES and not name.startswith("_"):  # IPython's history.
            yield name, value
        elif type(value) is FunctionType and value.__globals__ is namespace:
            captured = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # The variable is not bound yet.
                    captured.append(cell.cell_contents)
            for index, item in enumerate(captured):
                if type(item) in _GENERATOR_TYPES:
                    yield f"{name} {index}", item


def _save_state(generator: Any) -> Callable[[], None]:
    """Return a function that puts `generator` back into its current state."""
    if isinstance(generator, Generator):
        return partial(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    if hasattr(generator, "getstate"):
        return partial(generator.setstate, generator.getstate())
    return partial(generator.set_state, generator.get_state())


def _set_seed(generator: Any, seed: int) -> None:
    if isinstance(generator, Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)


def _derive_bytes(key: str, size: int) -> bytes:
    return shake_128(key.encode()).digest(size)


def _read_entropy(size: int) -> bytes:
    if not _sources or threading.current_thread() in _sources[-1].host_threads:
        return _system_urandom(size)
    source = _sources[-1]
    return _derive_bytes(f"{source.seed} {next(source.counter)}", size)


def _seed_instance(self: random.Random, a: Any = None, version: int = 2) -> None:
    """Replace `Random.seed`, which reads the system's entropy in C if `a` is None."""
    _system_seed(self, _read_entropy(16) if a is None else a, version)


# NumPy takes its entropy from `secrets`, which reads `random._urandom`.
_PATCHES = (
    (os, "urandom", _read_entropy),
    (random, "_urandom", _read_entropy),
    (random.Random, "seed", _seed_instance),
    (random, "seed", partial(_seed_instance, random.seed.__self__)),  # type: ignore[attr-defined]
)


def _get_torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)


def _seed_torch(seed: int) -> None:
    if generator := _get_torch_generator():
        generator.manual_seed(seed)


class _TorchFinder:
    """Seeds PyTorch as soon as it is imported, since the same cell may go on to draw from it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Return the usual spec of `torch`, with a loader that also seeds it."""
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec is None or spec.loader is None:
            return None
        execute_module, seed = spec.loader.exec_module, _sources[-1].seed

        def execute_and_seed(module: ModuleType) -> None:
            execute_module(module)
            _seed_torch(seed)

        spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


_TORCH_FINDER = _TorchFinder()
