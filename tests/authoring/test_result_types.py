"""Results of many types and magnitudes are checked correctly on public and fresh cases."""

import json
import random
import subprocess
import sys
from dataclasses import dataclass

import pytest
from support.courses import load_auto_scores
from support.instructor_labs import (
    CUSTOM_LAB,
    add_exercise,
    build_release,
    grade_submissions,
    submit_answers,
)

from autograder.authoring.build import BuildInputs, build_lab
from autograder.authoring.case_files import parse_suites, serialize_case_files
from autograder.authoring.case_generation import generate_public_suite, invoke_on_cases
from autograder.authoring.lab import create_lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.authoring.subprocess_runner import run_in_subprocess
from autograder.authoring.validation import add_known_mistakes, validate_exercise
from autograder.utils.errors import UserError
from autograder.worker.tolerance import passes_fresh_cases
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.notebook.cells import read_cells

IMPORTS = """
import collections, datetime, math
import numpy as np, pandas as pd
Range, Reversed = collections.namedtuple("R", "low high"), collections.namedtuple("R", "high low")
class Labelled:
    def __init__(self, values): self.values, self.dims = values, ("time",)
    def __array__(self, *args, **kwargs): return self.values
"""
STUB_BODY = "raise NotImplementedError()"


@dataclass
class Problem:
    """An exercise `f(x, k)`, with an array `x` and a float `k` of the magnitude `scale`."""

    reference: str
    correct_answers: tuple[str, ...] = ()
    incorrect_answers: tuple[str, ...] = ()
    scale: str = "1.0"
    spec_fields: str = ""
    arguments: str = "x=rng.uniform(1, 9, n) * scale, k=rng.uniform(1, 9) * scale"


def mark_long(*values):
    return [pytest.param(value, marks=pytest.mark.long) for value in values]


def make_function_source(name, expression):
    return f"def {name}(x, k):\n    return {expression}"


def make_lab(directory, problems):
    def make_cell(source, **nbgrader_metadata):
        return {"cell_type": "code", "source": source, "metadata": {"nbgrader": nbgrader_metadata}}

    cells = [make_cell(IMPORTS, grade_id="imports", locked=True)]
    for name, problem in problems.items():
        (directory / f"{name}.py").write_text(
            "from autograder.spec import *\n"
            "def cases(rng):\n"
            "    for n in (3, 4, 6):\n"
            f"        scale = {problem.scale}\n"
            f"        yield Call({problem.arguments})\n"
            f"exercise = Exercise(cases=cases, {problem.spec_fields})"
        )
        cells.append(
            make_cell(make_function_source(name, problem.reference), grade_id=name, solution=True)
        )
        check = f'check("{name}", {name})'
        cells.append(make_cell(check, grade_id=f"check_{name}", grade=True, points=1))
    return create_lab("own", read_cells(json.dumps({"cells": cells})), directory)


def make_stub_source(name):
    return f"def {name}(x, k):\n    {STUB_BODY}"


def round_trip_suites(suites):
    return parse_suites(serialize_case_files("own", "", suites, [], b'{"cells": []}'))


def build_exercise(directory, problem):
    """Run the build steps for one exercise in this process, and return its lab and suite."""
    lab = make_lab(directory, {"f": problem})
    public_suite = generate_public_suite(lab, "f")
    validate_exercise(lab, public_suite, make_stub_source("f"))
    return lab, round_trip_suites({"f": add_known_mistakes(lab, public_suite)[0]})["f"]


def check_expression(lab, suite, expression):
    answer = lab.evaluate_answer(suite.name, make_function_source(suite.name, expression))
    return evaluate_invocation(suite, invoke_on_cases(suite, answer))


def assert_checked_correctly(lab, public_suite, problem):
    name = public_suite.name
    fresh_suite = round_trip_suites(
        {name: generate_stable_suite(lab, name, "secret", public_suite)}
    )[name]
    for expression in (problem.reference, *problem.correct_answers, *problem.incorrect_answers):
        answer = lab.evaluate_answer(name, make_function_source(name, expression))
        check_result = evaluate_invocation(public_suite, invoke_on_cases(public_suite, answer))
        statuses = (
            check_result.status,
            passes_fresh_cases(fresh_suite, invoke_on_cases(fresh_suite, answer)),
        )
        expected = (
            ("failed", False) if expression in problem.incorrect_answers else ("passed", True)
        )
        assert statuses == expected, (problem, expression, check_result.message)


# Pairs of templates for the numbers {a} and {b}: the correct result, and a mislabelled one.
CONTAINERS = [
    ("{a}[0]", "{b}[0]"),
    ("{a}", "{b}"),
    ("({a}[0], list({b}))", "({b}[0], list({a}))"),
    ("np.array([{a}, {b}])", "np.array([{a}, {b}]).T"),
    ("dict(low={a}, high={b})", "dict(high={a}, low={b})"),
    ("{{1: {a}[0], 2: {b}[0]}}", "{{2: {a}[0], 1: {b}[0]}}"),
    ("Range({a}[0], {b}[0])", "Reversed({a}[0], {b}[0])"),
    ("pd.Series(dict(low={a}[0], high={b}[0]))", "pd.Series(dict(high={a}[0], low={b}[0]))"),
    ("pd.DataFrame(dict(low={a}, high={b}))", "pd.DataFrame(dict(high={a}, low={b}))"),
    ("np.rec.fromarrays([{a}, {b}], names='a,b')", "np.rec.fromarrays([{a}, {b}], names='b,a')"),
]


def draw_problems(seed):
    """Return one problem for each container, with magnitudes from 1e-30 to 1e30."""
    generator, problems = random.Random(seed), {}
    exponents = [-30, 30, *(generator.randint(-30, 30) for _ in CONTAINERS[2:])]
    generator.shuffle(exponents)
    for index, (template, mislabelled) in enumerate(CONTAINERS):
        scale = generator.choice([f"1e{exponents[index]}"] * 2 + ["10.0 ** rng.integers(-30, 31)"])
        factor = f"1e{generator.choice([0, 0, -20, 20])}"
        terms = {"a": "(x / 3 + k / 3)", "b": f"(x * 7 * {factor})"}
        equivalent = {"a": "((k + x) * (1 / 3))", "b": f"(x * {factor} * 10 * 0.7)"}
        incorrect = [terms | {"a": "(0 * x)"}, terms | {"a": f"({terms['a']} * 1.01)"}]
        incorrect += [terms | {"b": "(0 * x)"}] if "{b}" in template else []
        problems[f"f{index}"] = Problem(
            template.format(**terms),
            (template.format(**equivalent),),
            (
                "0",
                mislabelled.format(**terms),
                *(template.format(**incorrect_terms) for incorrect_terms in incorrect),
            ),
            scale,
        )
    return problems


@pytest.mark.parametrize("seed", [0, *mark_long(1, 2, 3)])
def test_equivalent_answers_pass_and_constant_or_mislabelled_ones_fail(tmp_path, seed):
    problems = draw_problems(seed)
    lab = make_lab(tmp_path, problems)
    build_result = run_in_subprocess(
        build_lab, lab, BuildInputs({name: make_stub_source(name) for name in problems})
    )
    assert not build_result.warnings
    for name, public_suite in round_trip_suites(build_result.suites).items():
        assert_checked_correctly(lab, public_suite, problems[name])


OFFSET_ARGUMENTS = "x=rng.uniform(1, 9, n) * scale, k=rng.uniform(1, 9) * 1e9 * scale"
NUMERICAL_PROBLEMS = {
    "cancellation": (
        ("(x - x.mean()).sum(), k", ("0, k", "x.sum() - len(x) * x.mean(), k")),
        "k, k",
    ),
    "exact zero": (("np.append(x, 0)", ("np.append(x, k / 7 * 7 - k)",)), "np.append(x, k / 100)"),
    "int zero": (("[k, 0]", ("[k, k * 0.1 * 10 - k]",)), "[k, k / 100]"),
    "tiny item": (("np.append(x, k / 1e20)", ("[*x, k * 1e-20]",)), "np.append(x, 0)"),
}


@pytest.mark.parametrize("scale", [*mark_long("1e-30", "1e30"), "10.0 ** rng.integers(-30, 31)"])
@pytest.mark.parametrize("name", NUMERICAL_PROBLEMS)
def test_zeros_have_a_tolerance_at_the_scale_of_their_case(tmp_path, name, scale):
    (reference, correct), incorrect = NUMERICAL_PROBLEMS[name]
    problem = Problem(reference, correct, (incorrect,), scale)
    assert_checked_correctly(*build_exercise(tmp_path, problem), problem)


@pytest.mark.parametrize("scale", ["1e-30", *mark_long("1.0", "1e20")])
@pytest.mark.parametrize(
    ("reference", "correct", "incorrect"),
    [
        ("k + x.mean()", "(k + x).mean()", "k"),
        ("k + x", "2 * (k / 2 + x / 2)", "k + 2 * x"),
        ("1e9 * SCALE + x[0]", "(3e9 * SCALE + 3 * x[0]) / 3", "1e9 * SCALE"),
        ("[k + x[0], x[1]]", "[x[0] + k, x[1] / 3 * 3]", "[k, x[1]]"),
        ("np.c_[k + x, x]", "np.array([x + k, x]).T", "np.c_[k + 0 * x, x]"),
        ("3 * k + x", "k + x + 2 * k", "3 * k + 0 * x"),
    ],
)
def test_small_signal_on_large_offset_is_compared(tmp_path, reference, correct, incorrect, scale):
    reference, correct, incorrect = (
        text.replace("SCALE", scale) for text in (reference, correct, incorrect)
    )
    problem = Problem(reference, (correct,), (incorrect,), scale, arguments=OFFSET_ARGUMENTS)
    assert_checked_correctly(*build_exercise(tmp_path, problem), problem)


def test_rounding_error_from_int_argument_is_tolerated(tmp_path):
    reference = "[x * math.cos(math.radians(k)), x * math.sin(math.radians(k))]"
    arguments = "x=rng.uniform(1, 9), k=90"
    problem = Problem(reference, ("[0, x]",), ("[x / 100, x]",), arguments=arguments)
    assert_checked_correctly(*build_exercise(tmp_path, problem), problem)


def test_discontinuity_does_not_widen_tolerance(tmp_path):
    arguments = "x=rng.uniform(1, 9), k=float(rng.integers(1, 9))"
    problem = Problem("x * (k // 1)", (), ("x * (k // 1 - 1)",), arguments=arguments)
    assert_checked_correctly(*build_exercise(tmp_path, problem), problem)


@pytest.mark.long
def test_a_loop_that_needs_exact_arguments_does_not_hang_the_build(tmp_path):
    reference = "x * next(n for n in __import__('itertools').count() if n == k)"
    lab = make_lab(tmp_path, {"f": Problem(reference, arguments="x=rng.random(), k=float(n)")})
    assert check_expression(lab, generate_public_suite(lab, "f"), "x * k").status == "passed"


@pytest.mark.parametrize(
    ("spec_fields", "correct", "incorrect"),
    [("atol=0.5", "k + 0.4", "k + 2"), ("rtol=0.1", "k * 1.05", "k * 1.5")],
)
def test_explicit_tolerances_override_defaults(tmp_path, spec_fields, correct, incorrect):
    problem = Problem("k", (correct,), (incorrect,), spec_fields=spec_fields)
    assert_checked_correctly(*build_exercise(tmp_path, problem), problem)


def test_tiny_results_get_the_same_diagnoses(tmp_path):
    spec_fields = 'mistakes=[Mistake("sum", "Subtract.", {"-": "+"})]'
    lab, public_suite = build_exercise(
        tmp_path, Problem("x[0] - k", scale="1e-30", spec_fields=spec_fields)
    )
    assert check_expression(lab, public_suite, "k + x[0]").cause.name == "sum"
    assert "exactly twice" in check_expression(lab, public_suite, "2 * (x[0] - k)").message
    assert check_expression(lab, public_suite, "x[1] - k").cause is None


FRAME = "pd.DataFrame(dict(low=x - k, high=x + k))"
LETTERS = "list('fbdace'[: len(x)])"
LABELLED_PROBLEMS = [
    Problem(FRAME, (f"{FRAME}[['high', 'low']]", f"{FRAME}[::-1]"), (f"{FRAME}.values",)),
    Problem(FRAME, (), (f"{FRAME}.set_axis(range(1, len(x) + 1))", f"{FRAME}.assign(z=1)")),
    Problem(f"{FRAME}.mean()", (f"{FRAME}.mean()[::-1]",), (f"{FRAME}.mean().values",)),
    Problem("pd.Series(x * k)", ("x * k",), (f"pd.Series(x * k, {LETTERS})",)),
    Problem("x * k", (f"pd.Series(x * k, {LETTERS})",)),
    Problem("pd.Series(x * k).sort_values()", (), ("pd.Series(x * k)",)),
    Problem("pd.Index(x * k)", ("x * k",), ("pd.Index(x * k)[::-1]",)),
    Problem("pd.Series([k, None])", ("pd.Series([k, pd.NA], dtype='Float64')",), ("[k, 0]",)),
    Problem(
        "Range(k, x[0])", ("(k, x[0])",), ("Reversed(k, x[0])",), spec_fields="parts=['a', 'b']"
    ),
    Problem("np.ma.array(x * k, mask=x == x.max())", (), ("x * k",)),
    Problem("pd.Series(x, x * 1e30)", ("pd.Series(x, x * 1e29 * 10)",), ("pd.Series(x)",)),
    Problem("pd.Timedelta(int(k * 999))", (), ("pd.Timedelta(int(k * 999) + 1)",)),
    Problem("str(k).encode()", ("bytearray(str(k).encode())",), ("str(k)",)),
    Problem(
        "np.array([int(k * 99)], 'M8[D]').astype('M8[ns]')",
        ("[datetime.date(1970, 1, 1) + datetime.timedelta(int(k * 99))]",),
        ("[int(k * 99) * 86400 * 10**9]",),
    ),
    Problem(
        "pd.Timedelta(seconds=int(k * 99))",
        ("np.timedelta64(int(k * 99), 's')",),
        ("np.timedelta64(int(k * 99), 'D')",),
    ),
    Problem(
        "__import__('scipy.sparse').sparse.dok_array(np.diag(x * k))",
        ("np.diag(x * k)",),
        ("__import__('scipy.sparse').sparse.dok_array(np.diag([*(x * k), 0]))",),
    ),
]


@pytest.mark.parametrize("problem", LABELLED_PROBLEMS, ids=range(len(LABELLED_PROBLEMS)))
def test_labels_masks_and_units_are_compared(tmp_path, problem):
    assert_checked_correctly(*build_exercise(tmp_path, problem), problem)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("pd.DataFrame(dict(high=x - k, low=x + k))", "right numbers under the wrong labels"),
        ("pd.DataFrame(dict(low=x - k, top=x + k))", "lacks the column 'high'"),
        ("np.array([x - k, x + k]).T", "holds no DataFrame where one is expected"),
        ("pd.DataFrame(dict(high=x * k, low=x - k))", "expected  DataFrame({'low': ["),
    ],
)
def test_failure_message_includes_labels(tmp_path, expression, message):
    lab = make_lab(tmp_path, {"f": Problem(FRAME)})
    assert message in check_expression(lab, generate_public_suite(lab, "f"), expression).message


def accept_everything(args, outcome, expected):
    return None


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (Problem("x * k * 1j"), "type complex, which cannot be compared"),
        (Problem("Labelled(x * k)"), "type Labelled, which cannot be compared"),
        (Problem("np.full((15_000, 1), k)"), "very large"),
        (Problem("collections.OrderedDict.fromkeys(map(str, np.argsort(x)), k)"), "OrderedDict"),
        (Problem("k", scale="1e-12", spec_fields="atol=1e-10"), "returns 0 would earn the points"),
        (Problem("x * k", scale="1e-12", spec_fields="atol=1e-10"), "filled with 0"),
        (Problem("1e9 + k", spec_fields="rtol=1e-6"), "a constant answer"),
        (
            Problem("k", spec_fields=f"rule=__import__('{__name__}').accept_everything"),
            "Make the rule stricter",
        ),
        (Problem("x.sort() or k", spec_fields="forbid_mutation=True"), "changes its argument `x`"),
    ],
    ids=range(9),
)
def test_build_rejects_uncheckable_exercise(tmp_path, problem, message):
    with pytest.raises(UserError, match=message):
        build_exercise(tmp_path, problem)


def test_mutation_only_mistake_is_dropped_with_warning(tmp_path):
    spec_fields = 'mistakes=[Mistake("in place", "Copy.", {"np.sort(x)": "(x.sort() or x)"})]'
    lab = make_lab(tmp_path, {"f": Problem("np.sort(x) * k", spec_fields=spec_fields)})
    suite, warnings = add_known_mistakes(lab, generate_public_suite(lab, "f"))
    assert not suite.mistakes
    assert "forbid_mutation=True" in warnings[0]


def test_evaluation_does_not_import_pandas():
    code = "from gdutils.diagnostics import evaluation; import sys; "
    code += "from gdutils.checking.serialization import serialize_value; "
    code += "serialize_value([(1,), {2}, b''])"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'pandas' not in sys.modules"], check=True
    )


@pytest.mark.long
def test_tiny_and_labelled_results_are_graded_in_a_course(custom_course):
    def make_answer_source(columns):
        return f"def table(x):\n    import pandas as pd\n    return pd.DataFrame(dict({columns}))"

    spec = "exercise = Exercise(cases=lambda rng: [Call(x=rng.uniform(1, 9, 3) * 1e-20)])"
    add_exercise(custom_course, "table", make_answer_source("low=x / 3, high=x * 3"), spec)
    build_release(custom_course)
    submit_answers(
        custom_course, "reordered", table=make_answer_source("high=x + x + x, low=x / 3")
    )
    submit_answers(custom_course, "swapped", table=make_answer_source("high=x / 3, low=x * 3"))
    submit_answers(custom_course, "zero", table=make_answer_source("low=0 * x, high=0 * x"))
    grade_submissions(custom_course)
    scores = {
        name: row["check_table"]
        for name, row in load_auto_scores(custom_course, CUSTOM_LAB).items()
    }
    assert scores == {"reordered": 1, "swapped": 0, "zero": 0}
