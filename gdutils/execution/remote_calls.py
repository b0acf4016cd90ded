"""Remote calls to metered arguments: functions that run, and are counted, in the grader.

The student process receives only a proxy, so it can neither inspect the function nor falsify its
call count. A call is one line of JSON in each direction, on the run's channel.
"""

import builtins
import json
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

import numpy as np

from gdutils.checking.arguments import (
    Given,
    decode_argument,
    decode_data,
    encode_argument,
    encode_data,
)
from gdutils.checking.models import CallResult, Invocation, TestSuite

CALL_PREFIX = b"call "  # Distinguishes a call line from a step result.
_channel: list[IO[bytes]] = []
_channel_lock = threading.Lock()


class RemoteCallServer:
    """Execute and count the remote calls of one check, in the grader's process."""

    def __init__(self, suite: TestSuite) -> None:
        self.suite = suite
        self.call_counts: Counter[tuple[int, str]] = Counter()
        self.argument_keys = [
            (i, name)
            for i, case in enumerate(suite.cases)
            for name in suite.metered
            if name in case.args
        ]
        self.functions: dict[tuple[int, str], Any] = {}
        self.setup_errors: dict[int, CallResult] = {}
        for i, name in self.argument_keys:
            try:
                self.functions[i, name] = decode_argument(suite.cases[i].args[name])
            except Exception as error:
                self.setup_errors[i] = CallResult.from_setup_error(error)

    def build_case_arguments(self) -> list[dict[str, Any]]:
        """Return the arguments of each case, with proxies in place of the metered ones."""
        cases = [dict(case.args) for case in self.suite.cases]
        for i, name in self.argument_keys:
            cases[i][name] = encode_argument(Given(create_proxy, case_index=i, name=name))
        return cases

    def handle_call(self, line: bytes) -> bytes:
        """Execute the call in `line`, and return the reply line."""
        try:
            case_index, name, args, kwargs = json.loads(line[len(CALL_PREFIX) :].decode())
            function = self.functions[case_index, name]
            self.call_counts[case_index, name] += 1
            kwargs = {key: _decode_value(item) for key, item in kwargs.items()}
            with np.errstate(all="ignore"):
                reply = {"value": _encode_value(function(*map(_decode_value, args), **kwargs))}
        except Exception as error:  # The message could leak the function's hidden parameters.
            reply = {"error": type(error).__name__}
        return json.dumps(reply).encode() + b"\n"

    def apply_call_counts(self, invocation: Invocation) -> Invocation:
        """Return `invocation` with the grader's call counts in place of the reported ones."""
        call_results = [
            self.setup_errors.get(i, result) for i, result in enumerate(invocation.call_results)
        ]
        for i, name in self.functions:
            call_counts = call_results[i].calls | {name: self.call_counts[i, name]}
            call_results[i] = replace(call_results[i], calls=call_counts)
        return replace(invocation, call_results=call_results)


def set_channel(reader: IO[bytes], writer: IO[bytes]) -> None:
    """Set the streams through which proxies reach the grader."""
    _channel[:] = reader, writer


def create_proxy(case_index: int, name: str) -> Callable[..., Any]:
    """Return a function that forwards its calls to the grader's argument `name` of a case."""

    def call_remote(*args: Any, **kwargs: Any) -> Any:
        encoded_kwargs = {key: _encode_value(item) for key, item in kwargs.items()}
        line = json.dumps([case_index, name, list(map(_encode_value, args)), encoded_kwargs])
        reader, writer = _channel
        with _channel_lock:
            writer.write(CALL_PREFIX + line.encode() + b"\n")
            writer.flush()
            reply = json.loads(reader.readline().decode())
        if "error" in reply:
            error_type = getattr(builtins, reply["error"], ValueError)
            raise error_type(f"{name} cannot be called with these arguments")
        return _decode_value(reply["value"])

    return call_remote


def _encode_value(value: Any) -> Any:
    """Encode as for a case, but keep the dtype of a NumPy scalar, and accept any array-like."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | tuple | set | frozenset | dict):
        return encode_data(value, _encode_value)
    array = np.asarray(value)
    data = encode_data(array.astype(float) if array.dtype.hasobject else array, _encode_value)
    return data if array.ndim or isinstance(value, np.ndarray) else {"$scalar": data}


def _decode_value(data: Any) -> Any:
    """Reverse `_encode_value`. `data` is untrusted, so no function in it is imported or called."""
    if isinstance(data, dict) and "$scalar" in data:
        return _decode_value(data["$scalar"])[()]
    if isinstance(data, dict) and "$array" in data and np.dtype(data["dtype"]).itemsize > 1024:
        raise ValueError(f"array dtype {data['dtype']!r} has an item size over 1024 bytes")
    return decode_data(data, _decode_value)
