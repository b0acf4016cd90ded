"""Generate wrong programs from a seed, and check each within limits.

It needs only NumPy, so `python -m support.generated_programs FIRST_SEED COUNT` runs on any Python.
"""

import io
import logging
import random
import sys
import textwrap
import time
from contextlib import ExitStack, redirect_stdout
from logging.handlers import BufferingHandler
from unittest.mock import patch

from gdutils.diagnostics.fault_localization import localizer
from gdutils.interactive import checks, result_cache
from support.exercises import make_suite, run_cell

MAX_SEARCH_SECONDS = 2
ANSWER_TIMEOUT_SECONDS = 0.15
SUITES = [
    make_suite(reference, *({"xs": xs, "k": k} for xs, k in inputs))
    for reference, inputs in [
        (lambda xs, k: sorted(xs)[:k], [([4, 1, 7], 2), ([5, 9, 2, 2, 8], 3), ([], 1)]),
        (lambda xs, k: sum(xs) / k, [([1.5, 2.25], 3), ([0.1, -4.0, 7.3], 7)]),
        (lambda xs, k: xs.count("a") >= k, [("banana", 2), ("cab", 3), ("", 0)]),
    ]
]
# Each of these has defeated a limit, or is a kind of code that could.
HARD_BODIES = {
    "recursion": "return f(xs, k) + f(xs, k + 1)",
    "caught recursion": "try:\n  return f(xs, k)\nexcept:\n  return f(xs, k)",
    "loop after recursion": "try:\n  f(xs, k)\nexcept RecursionError:\n  while True: k += 1",
    "reversed recursion": "if not xs:\n  return []\nr = f(xs[1:], k)\nr += [xs[0]]\nreturn r",
    "exponential recursion": "return k if k > 60 else f(xs, k + 1) + f(xs, k + 2)",
    "caught inner loop": "while True:\n  try:\n    while True: k += 1\n  except: pass",
    "finally": "while True:\n  try:\n    while True: k += 1\n  finally: continue",
    "growing power": "k = (k + 3) ** (k + 3)\nreturn f(xs, k)",
    "doubling": "while xs:\n  xs = xs + xs",
    "doubling argument": "return f(xs + xs + [k], k)",
    "doubling result": "if k > 70:\n  return [k]\nr = f(xs, k + 1)\nreturn r + r",
    "growing list": "r = list(xs)\nfor x in r:\n  if x:\n    r.append(x)\nreturn r",
    "endless iterator": "for i in itertools.count(k):\n  if i > 5:\n    return [i]",
    "endless generator": "while True:\n  yield k",
    "backtracking": "return re.match('(a+)+b', 'a' * 60)",
    "nested list": "for i in range(9):\n  xs = [xs, xs]\nreturn str(xs)",
    "exit": "raise SystemExit(k)",
    "base exception": "raise BaseException(k)",
    "typed zeros": "return np.zeros(len(xs), dtype=int)",
    "long expression": "return " + " + ".join(["k"] * 400),
}
EXPRESSIONS = (
    *("{e} + {e}", "{e} - {e}", "{e} * {e}", "{e} / {e}", "{e} ** {e}", "{e} % {e}", "-{e}"),
    *("{e} < {e}", "{e} == {e}", "{e} in {e}", "{e} and {e}", "not {e}", "{e} if {e} else {e}"),
    *("{v}[{e}]", "{v}[{e}:]", "{v}[:{e}]", "[{e}, {e}]", "({e}, {e})", "{{{e}: {e}}}", "[*{v}]"),
    *("len({e})", "sum({e})", "max({e})", "sorted({e})", "list({e})", "str({e})", "range({e})"),
    *("{v}.count({e})", "{v}.pop()", "{v}.sort", "f({e}, {e})", "helper({e})", "f'{{{v}}}!'"),
    *("[{e} for x in {v} if {e}]", "(lambda x: {e})({e})", "(x := {v})", "zip({v}, {v})"),
    *("np.array({e})", "np.ones({e})", "np.mean({e})", "np.arange({e})", "math.sqrt({e})"),
)
STATEMENTS = (
    *("{v} = {e}", "{v} = {e}", "{v} += {e}", "{v} *= {e}", "{v}.append({e})", "{v}.remove({e})"),
    *("{v}[{e}] = {e}", "{v}, {v} = {e}, {e}", "return {e}", "print({e})", "del {v}[{e}]"),
    *("assert {e}", "{v}: int = {e}", "{e}", "return"),
)
BLOCKS = (
    *("if {e}:\n{b}", "if {e}:\n{b}\nelse:\n{b}", "for x in {v}:\n{l}", "while {e}:\n{l}"),
    *("for i in range(len(xs)):\n{l}", "while i < len(xs):\n{l}", "try:\n{b}\nexcept:\n{b}"),
    *("def helper(x):\n{f}", "match {v}:\n  case [x, *_] if {e}:\n    return {e}"),
)
VARIABLES = ("xs", "xs", "k", "k", "r", "r", "i", "x")
CONSTANTS = ("0", "1", "2", "10", "0.5", "[]", "''", "None", "True", "10**9")


def indent(text):
    return "\n".join(f"  {line}" for line in text.split("\n"))


class Grammar(dict):
    """Expand each field of a template by a seeded random choice."""

    def __init__(self, rng, depth=0, is_in_loop=False):
        self.rng, self.depth, self.is_in_loop = rng, depth, is_in_loop

    def __missing__(self, symbol):
        rng = self.rng
        if symbol == "v" or (symbol == "e" and rng.random() < 0.3 + 0.2 * self.depth):
            return rng.choice(VARIABLES + (CONSTANTS if symbol == "e" else ()))
        is_in_loop = symbol == "l" or (symbol == "b" and self.is_in_loop)
        inner = Grammar(rng, self.depth + 1, is_in_loop)
        if symbol == "e":
            return f"({rng.choice(EXPRESSIONS).format_map(inner)})"
        templates = STATEMENTS + (BLOCKS * 2 if self.depth < 2 else ())
        templates += ("break", "continue") if is_in_loop else ()
        statements = [rng.choice(templates).format_map(inner) for _ in range(rng.randint(1, 3))]
        return indent("\n".join(statements))


def make_source(body):
    header = "import itertools, math, re\nimport numpy as np\ndef helper(x):\n  return [x]\n"
    return f"{header}def f(xs, k):\n{indent(body)}\n"


def generate_program(seed):
    """Return the source and the suite for `seed`."""
    rng = random.Random(seed)
    while True:
        body = f"  r, i, x = [], 0, 1\n{'{b}'.format_map(Grammar(rng))}\n  return r"
        source = make_source(textwrap.dedent(body))
        try:
            with patch("warnings.showwarning"):
                compile(source, "<generated>", "exec")
        except SyntaxError:
            continue
        return source, rng.choice(SUITES)


def check_within_limits(source, suite):
    """Pass `source` to `check`, and assert that it ends in time and with no internal error."""
    search_seconds, locate_fault = [0.0], localizer.locate_fault
    errors, logger = BufferingHandler(sys.maxsize), logging.getLogger("gdutils")

    def time_search(*args):
        start = time.process_time()
        locations = locate_fault(*args)
        search_seconds.append(time.process_time() - start)
        return locations

    answer, tracer, recursion_limit = run_cell(source)["f"], sys.gettrace(), sys.getrecursionlimit()
    with ExitStack() as stack:
        stack.enter_context(patch.object(checks, "load_suite", lambda _: suite))
        stack.enter_context(patch.object(localizer, "locate_fault", time_search))
        stack.enter_context(patch.object(result_cache, "TIMEOUT_SECONDS", ANSWER_TIMEOUT_SECONDS))
        stack.enter_context(patch.object(result_cache, "LOOP_CHECK_INTERVAL_SECONDS", 0.03))
        stack.enter_context(patch.object(result_cache, "MAX_MEMORY_BYTES", 20 * 2**20))
        stack.enter_context(redirect_stdout(io.StringIO()))
        logger.addHandler(errors)
        stack.callback(logger.removeHandler, errors)
        start = time.process_time()
        try:
            checks.check("f", answer)
        except checks.CheckFailed as failure:
            lines = source.split("\n")
            for number, text in failure.check_result.lines:
                assert lines[number - 1].strip().startswith(text), source
        seconds = time.process_time() - start
    for record in errors.buffer:
        raise AssertionError(source) from record.exc_info[1]
    assert max(search_seconds) < MAX_SEARCH_SECONDS, (search_seconds, source)
    assert seconds - sum(search_seconds) < ANSWER_TIMEOUT_SECONDS + 2, (seconds, source)
    assert (sys.gettrace(), sys.getrecursionlimit()) == (tracer, recursion_limit), source
    return max(search_seconds)


def main(first_seed, count):
    programs = [(make_source(body), SUITES[0]) for body in HARD_BODIES.values()]
    programs += map(generate_program, range(first_seed, first_seed + count))
    seconds = [check_within_limits(*program) for program in programs]
    print(f"{len(programs)} programs. The longest search took {max(seconds):.2f} CPU-seconds.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
