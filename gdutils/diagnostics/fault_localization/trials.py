"""Run a program on one public case at a time, within a budget of counted work units."""

import io
import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from types import FunctionType
from typing import Any

from gdutils.checking.arguments import decode_argument
from gdutils.checking.cpu_timer import call_periodically
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.invocation import LIMIT_EXCEEDED_ERROR, capture_error, invoke_case
from gdutils.checking.limit_errors import LimitExceededError, SearchBudgetExceededError
from gdutils.checking.models import CallResult, TestSuite
from gdutils.checking.randomness import seed_generators
from gdutils.checking.serialization import serialize_value
from gdutils.checking.trace_limiter import get_cpu_time
from gdutils.diagnostics.evaluation import normalize_result, validate_result
from gdutils.diagnostics.fault_localization.bounded_operations import (
    COUNTER_NAME,
    compile_guarded,
    insert_guards,
    wrap_in_module,
)
from gdutils.diagnostics.fault_localization.execution_profile import (
    ExecutionProfile,
    insert_probes,
    summarize_value,
)
from gdutils.diagnostics.fault_localization.isolation import IsolatedNamespace
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.work_meter import WorkMeter

MAX_CPU_SECONDS = 1.6
# A work unit takes about a microsecond. Counting them makes every machine stop at the same edit,
# unless library calls are so slow that the CPU time runs out first.
_COMPILE_COST = 60
_COMPILE_COST_PER_NODE = 1.2
_CALL_COST = 15
_INDIRECT_CALL_COST = 80
_STATEMENT_COST = 0.25
_NUMPY_STATEMENT_COST = 1.5
# Limits of one call, in statements.
_INITIAL_WORK_LIMIT = 30_000
_TERMINATING_WORK_LIMIT = 150_000
_PROFILE_WORK_LIMIT = 3_000
_MIN_TRIAL_SECONDS = 0.05
_TIMER_SECONDS = 0.02
_STATEFUL_ARGUMENT_PATTERN = re.compile(r"\$(given|shared|iterator|optimizer)")
_RANDOM_NAME_PATTERN = re.compile(
    "rand|rng|shuffle|sample|choice|permut|normal|uniform|integers|gauss|rvs|torch|^nn$|fit|_split"
)


class _NullStream(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def open_trial_runner(
    program: Program, suite: TestSuite, work_budget: int
) -> Iterator["TrialRunner"]:
    """Yield a runner on a copy of the notebook's namespace, seeded as in the check."""
    meter = WorkMeter(get_cpu_time() + MAX_CPU_SECONDS)
    code_objects = [fragment.code for fragment in program.fragments]
    code_objects += [compile(name, "<name>", "eval") for name in program.entry_points]
    helpers: dict[str, Callable[..., Any]] = {COUNTER_NAME: meter.count_work}
    if not suite.rule:  # Only a rule can see what is printed.
        helpers["print"] = lambda *_, **__: None
    namespace = IsolatedNamespace(program.namespace, code_objects, helpers)
    meter.max_bytes += 4 * namespace.data_bytes
    with (
        seed_generators(namespace=namespace.variables) as reseed,
        redirect_stdout(_NullStream()),
        redirect_stderr(_NullStream()),
        call_periodically(meter.interrupt_library_call, _TIMER_SECONDS),
    ):
        yield TrialRunner(suite, work_budget, namespace, reseed, meter)


def _decode_arguments(suite: TestSuite, case_index: int) -> list[Any]:
    """Return the decoded arguments of a case, or none if `invoke_case` will report an error."""
    with suppress(Exception):
        return list(decode_argument(suite.cases[case_index].args).values())
    return []


def _pickle_arguments(suite: TestSuite) -> dict[int, bytes]:
    """Return the arguments of the cases that are plain calls. Unpickling is the fastest copy."""
    pickles: dict[int, bytes] = {}
    is_plain = suite.type_name == "function" and not (suite.call or suite.rule)
    for i, case in enumerate(suite.cases if is_plain else ()):
        if not _STATEFUL_ARGUMENT_PATTERN.search(repr(case.args)):
            with suppress(Exception):  # `invoke_case` handles this case, or reports its error.
                arguments = list(decode_argument(case.args).values())
                # A copy shares other strings than the original, which changes the pickle.
                pickles[i] = pickle.dumps(pickle.loads(pickle.dumps(arguments)))
    return pickles


class TrialRunner:
    """Define and call edited answers under limits on work, CPU time and memory."""

    def __init__(
        self,
        suite: TestSuite,
        work_budget: float,
        namespace: IsolatedNamespace,
        reseed: Callable[[], None],
        limiter: WorkMeter,
    ) -> None:
        self.suite, self.limiter = suite, limiter
        self.remaining_work = work_budget
        self.work_limit_by_case: dict[int, int] = {}  # Derived from the unedited answer's run.
        self._namespace, self._initial_variables = namespace, dict(namespace.variables)
        self._reseed, self._exercise_type = reseed, get_exercise_type(suite)
        self._may_be_random = any(map(_RANDOM_NAME_PATTERN.search, namespace.used_names))
        self._pickled_arguments = _pickle_arguments(suite)
        self._empty_positions: dict[int, list[int]] = {}
        self._initial_work_limit = _INITIAL_WORK_LIMIT
        self._timeout_seconds = _MIN_TRIAL_SECONDS
        uses_numpy = any("$array" in repr(case.args) for case in suite.cases[:1])
        self._statement_cost = _NUMPY_STATEMENT_COST if uses_numpy else _STATEMENT_COST
        # Whether a trial takes milliseconds, so that only a few hundred fit into the CPU time.
        self.is_slow = namespace.uses_slow_library or any(
            summarize_value(argument).type_name in ("frame", "series")
            for argument in _decode_arguments(suite, 0)
        )

    @contextmanager
    def limit_budget(self, fraction: float) -> Iterator[None]:
        """End the `with` block once it has used `fraction` of the remaining work or CPU time."""
        reserved_work = max(0, self.remaining_work) * (1 - fraction)
        reserved_seconds = max(0, self.limiter.deadline - get_cpu_time()) * (1 - fraction)
        self.remaining_work -= reserved_work
        self.limiter.deadline -= reserved_seconds
        try:
            with suppress(SearchBudgetExceededError):
                yield
        finally:
            self.remaining_work += reserved_work
            self.limiter.deadline += reserved_seconds

    def define_answer(self, program: Program) -> Any:
        """Return the answer that `program` defines, or None if compiling or defining it fails.

        Raise SearchBudgetExceededError if the budget is spent.
        """
        self._spend_work(_COMPILE_COST + _COMPILE_COST_PER_NODE * program.edited_node_count)
        if get_cpu_time() > self.limiter.deadline:
            raise SearchBudgetExceededError
        try:
            code_objects = [fragment.code for fragment in program.fragments]
        except (
            SyntaxError,
            ValueError,
            TypeError,
            RecursionError,
        ):  # The edit is not valid Python.
            return None
        return self._execute_definitions(program, code_objects)

    def run_case(self, answer: Any, case_index: int) -> CallResult:
        """Call `answer` on one case, or raise SearchBudgetExceededError if the budget is spent.

        The first run of a case, by the unedited answer, sets the limits for its edits.
        """
        if case_index in self.work_limit_by_case:
            return self._call_answer(answer, case_index, self.work_limit_by_case[case_index])
        return self.run_first_case(answer, case_index, is_terminating=False)

    def run_first_case(self, answer: Any, case_index: int, is_terminating: bool) -> CallResult:
        """Run a case and set its limits. It may take more work if it is known to terminate."""
        initial_work, start_time = self.limiter.work, get_cpu_time()
        timeout_seconds, self._timeout_seconds = self._timeout_seconds, MAX_CPU_SECONDS / 2
        max_work = _TERMINATING_WORK_LIMIT if is_terminating else self._initial_work_limit
        try:
            call_result = self._call_answer(answer, case_index, max_work)
        finally:
            self._timeout_seconds = timeout_seconds
        work, seconds = self.limiter.work - initial_work, get_cpu_time() - start_time
        if call_result.error in (LIMIT_EXCEEDED_ERROR, "RecursionError"):
            work, seconds, self._initial_work_limit = 0, 0, _INITIAL_WORK_LIMIT // 10
        self._timeout_seconds = max(timeout_seconds, 4 * seconds)
        expected_size = len(repr(self.suite.cases[case_index].expected))
        self.work_limit_by_case[case_index] = (
            4 * work + expected_size + (1000 if call_result.error else 300)
        )
        return call_result

    def list_empty_arguments(self, case_index: int) -> list[int]:
        """Return the positions of a case's arguments that are empty collections or strings."""
        if case_index not in self._empty_positions:
            summaries = map(summarize_value, _decode_arguments(self.suite, case_index))
            self._empty_positions[case_index] = [
                i for i, summary in enumerate(summaries) if summary.length == 0
            ]
        return self._empty_positions[case_index]

    def is_correct(self, call_result: CallResult, case_index: int) -> bool:
        """Return whether `call_result` is valid for the case at `case_index`."""
        return not call_result.error and (
            validate_result(self.suite, self.suite.cases[case_index], call_result) is None
        )

    def record_profile(self, program: Program, case_indices: Iterable[int]) -> ExecutionProfile:
        """Return the profile of `program` on cases that the unedited answer has run."""
        profile = ExecutionProfile()
        self._namespace.builtins.update(profile.helpers)
        self._spend_work(10 * (_COMPILE_COST + sum(part.node_count for part in program.fragments)))
        code_objects = [
            compile_guarded(insert_probes(wrap_in_module(insert_guards(fragment.tree))))
            for fragment in program.fragments
        ]
        answer = self._execute_definitions(program, code_objects)
        for case_index in case_indices if answer is not None else ():
            work_limit = self.work_limit_by_case[case_index]
            trace = profile.start_case(case_index)
            max_work = min(work_limit, _PROFILE_WORK_LIMIT)
            trace.call_result = self._call_answer(answer, case_index, max_work, profile)
            trace.is_complete = not self.limiter.error or work_limit <= _PROFILE_WORK_LIMIT
            self.remaining_work -= 4 * len(trace.statement_ids)
        return profile

    def _spend_work(self, work: float) -> None:
        self.remaining_work -= work
        if self.remaining_work < 0:
            raise SearchBudgetExceededError

    def _execute_definitions(self, program: Program, code_objects: list[Any]) -> Any:
        variables = self._namespace.variables
        variables.clear()
        variables.update(self._initial_variables)
        self.limiter.max_work = _INITIAL_WORK_LIMIT
        self.limiter.timeout_seconds = self._timeout_seconds
        try:
            with self.limiter:
                return program.define_answer(variables, code_objects)
        except BaseException as error:
            self._raise_if_external(error)
            return None

    def _raise_if_external(self, error: BaseException) -> None:
        """Raise `error` if it is an interrupt or a caller's limit, and not part of the trial."""
        is_limit = isinstance(error, LimitExceededError) and error is not self.limiter.error
        if is_limit or isinstance(error, KeyboardInterrupt):
            raise error

    def _call_answer(
        self, answer: Any, case_index: int, max_work: int, profile: ExecutionProfile | None = None
    ) -> CallResult:
        limiter, case = self.limiter, self.suite.cases[case_index]
        limiter.max_work, limiter.timeout_seconds = max_work, self._timeout_seconds
        initial_work = limiter.work
        call_result = None
        # A direct call may be repeated, and a profile would then record it twice.
        if type(answer) is FunctionType and case_index in self._pickled_arguments and not profile:
            self._spend_work(_CALL_COST)
            call_result = self._call_directly(answer, self._pickled_arguments[case_index])
        if call_result is None:
            self._spend_work(_INDIRECT_CALL_COST)
            if get_cpu_time() > limiter.deadline:
                raise SearchBudgetExceededError
            self._reseed()
            call_result = invoke_case(
                answer, self.suite.call, case.args, limiter, exercise_type=self._exercise_type
            )
        self.remaining_work -= (limiter.work - initial_work) * self._statement_cost
        if limiter.error:  # Even if the answer has caught it.
            if get_cpu_time() > limiter.deadline:
                raise SearchBudgetExceededError
            return CallResult(error=LIMIT_EXCEEDED_ERROR)
        return normalize_result(self.suite, case, call_result)

    def _call_directly(self, answer: FunctionType, pickled_arguments: bytes) -> CallResult | None:
        """Return what `invoke_case` would, or None if a change to the arguments could matter."""
        arguments = pickle.loads(pickled_arguments)
        if self._may_be_random:
            self._reseed()
        try:
            with self.limiter:
                value = serialize_value(answer(*arguments))
        except BaseException as error:
            self._raise_if_external(error)
            # Only a known mistake is recognised by the message.
            message = capture_error(error).message if self.suite.mistakes else ""
            return CallResult(error=type(error).__name__, message=message)
        if value is None or self.suite.forbid_mutation:
            try:
                if pickle.dumps(arguments) != pickled_arguments:
                    return None
            except Exception:  # The answer has put something into an argument.
                return None
        return CallResult(value)
