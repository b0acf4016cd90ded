"""Build small test suites and check answers against them, without a lab."""

import linecache
import textwrap
from dataclasses import replace
from itertools import count

from gdutils.checking.arguments import encode_argument
from gdutils.checking.invocation import invoke_answer
from gdutils.checking.labels import restore_labels
from gdutils.checking.models import Case, TestSuite
from gdutils.checking.serialization import find_tuple_depths
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.interactive.result_cache import diagnose_answer

_cell_counter = count()


def run_cell(source, namespace=None):
    """Run a cell as a notebook would, and return the notebook's variables."""
    namespace = {"__name__": "__main__"} if namespace is None else namespace
    source, name = textwrap.dedent(source).strip() + "\n", f"<test cell {next(_cell_counter)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), namespace)
    return namespace


def make_suite(reference, *calls, **fields):
    """Return a TestSuite with a case for each of `calls`, whose results come from `reference`."""
    args = [encode_argument(call) for call in calls]
    expected = restore_labels(
        [result.value for result in invoke_answer(reference, "", args).call_results]
    )
    cases = tuple(map(Case, args, expected))
    suite = TestSuite("f", "tiny", (), cases, (), (), (), "", "", "", 1e-6, 1e-10)
    return replace(replace(suite, tuple_depths=find_tuple_depths(expected)), **fields)


def evaluate_answer(suite, answer):
    """Return the CheckResult of `answer`, without fault localization."""
    return evaluate_invocation(
        suite, invoke_answer(answer, suite.call, [case.args for case in suite.cases])
    )


def check_source(suite, source, namespace=None):
    """Return the CheckResult that a notebook shows for the function `f` that `source` defines."""
    return diagnose_answer(suite, run_cell(source, namespace)["f"])
