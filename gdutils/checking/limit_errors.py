"""The exceptions that end code which has exceeded a limit."""

from typing import Protocol


class LimitExceededError(BaseException):
    """A limit was exceeded. It is a BaseException, so `except Exception` does not catch it."""


class CpuTimeoutError(LimitExceededError):
    """The code used `timeout_seconds` of CPU time, mostly in `function_name` if that is known."""

    def __init__(self, timeout_seconds: float, function_name: str = "") -> None:
        super().__init__(f"still running after {timeout_seconds:g} seconds")
        self.timeout_seconds, self.function_name = timeout_seconds, function_name


class InfiniteLoopError(LimitExceededError):
    """A `while` loop was shown to repeat its state."""


class MemoryLimitError(LimitExceededError):
    """The code exceeded its memory limit."""


class WorkLimitError(LimitExceededError):
    """The code exceeded its limit on executed statements."""


class CallLimitError(LimitExceededError):
    """The code called a function argument too often. The message is that argument's name."""


class SearchBudgetExceededError(LimitExceededError):
    """Fault localization exceeded its work budget or its CPU time."""


class NotebookLimitError(LimitExceededError):
    """A notebook as a whole exceeded a limit, so no score from it can be trusted."""


class Limiter(Protocol):
    """A context manager that raises a LimitExceededError in the code that runs inside it."""

    error: LimitExceededError | None  # From the latest `with` block.

    def __enter__(self) -> object: ...

    def __exit__(self, *_: object) -> None: ...
