"""A fixed value is checked against a seal, and a concealed one only by its form."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.exercise_types import STUB, build_exercise

from autograder.utils.errors import UserError
from gdutils.checking.exercise_types.fingerprints import Fingerprinter

TABLE = """import pandas as pd
rows = pd.DataFrame({"city": ["Oslo", "Lima", "Pune", "Oslo", "Lima"],
                     "price": [1.5, 2.25, 3.125, 4, 9], "area": [2, 3, 4, 5, 7]})"""
MEANS = 'means = rows.groupby("city").mean()'
TOLERANCES = st.sampled_from([(1e-6, 1e-9), (1e-6, 0), (0, 0.01), (0.05, 0.5), (0.3, 0)])


@given(st.floats(-1e9, 1e9), TOLERANCES, st.floats(-3, 3))
def test_fingerprint_has_the_tolerance_of_isclose(expected, tolerances, error):
    rtol, atol = tolerances
    fingerprinter = Fingerprinter("salt", rtol, atol)
    fingerprint = json.loads(json.dumps(fingerprinter.create([0.5, expected])))
    actual = expected + error * max(rtol * abs(expected), atol)
    if math.isclose(actual, expected, rel_tol=rtol, abs_tol=atol):
        assert fingerprinter.matches([0.5, actual], fingerprint)
    elif not math.isclose(actual, expected, rel_tol=1.14 * rtol, abs_tol=1.14 * atol):
        assert not fingerprinter.matches([0.5, actual], fingerprint)


@pytest.mark.parametrize(
    ("expected", "equal", "different"),
    [
        ("0.1235", "0.12349999999", "0.1236"),
        ("0.0", "-1e-17", "1e-6"),
        ("42", "42.0", "42.4"),
        ("10**20", "10**20", "10**20 + 1"),
        ("True", "np.bool_(True)", "1"),
        ("'Oslo'", "np.str_('Oslo')", "'oslo'"),
        ("[1.0, float('nan'), float('inf')]", "np.array([1, np.nan, np.inf])", "[1, 0, np.inf]"),
        ("{'b': 2.5, 'a': {1, 2}}", "{'a': {2, 1}, 'b': 2.5}", "{'a': {1, 3}, 'b': 2.5}"),
        ("np.eye(2)", "[[1, 0], [0, 1]]", "[1, 0, 0, 1]"),
        ("7.5", "np.array([7.5])", "[7.5, 7.5]"),
    ],
)
def test_value_is_compared_as_a_result_is(tmp_path, expected, equal, different):
    exercise = build_exercise(tmp_path, f"value = {expected}", "value")
    assert exercise.check(f"value = {equal}").status == "passed"
    assert exercise.check(f"value = {different}").status == "failed"


def test_no_message_or_case_file_has_the_value(tmp_path):
    mistake = 'mistakes=[Mistake("variance", "Not 8.667.", {"std": "var"})]'
    exercise = build_exercise(
        tmp_path, "s = x.std()", "s", mistake, given="x = np.array([1, 3, 8])"
    )
    causes = {
        "x.var()": "Not 8.667.",
        "-x.std()": "wrong sign",
        "100 * x.std()": "a simple constant factor",
        "'wide'": "text where one number is expected",
        "x.std(ddof=1)": "",
    }
    for expression, advice in causes.items():
        result = exercise.check(f"s = {expression}")
        assert result.status == "failed" and advice in result.message
        assert " 2.94" not in result.message and "expected  " not in result.message
    assert not any(text in exercise.case_file for text in ("2.94", "8.66", "variance"))


def test_guess_at_a_small_number_gets_no_clue(tmp_path):
    exercise = build_exercise(tmp_path, "k = 6", "k")
    results = [exercise.check(f"k = {guess}", has_search=True) for guess in (-6, 3, 5, 7, 60)]
    assert {(result.status, result.cause, result.lines) for result in results} == {
        ("failed", None, ())
    }


def test_table_is_compared_by_label_without_showing_labels(tmp_path):
    exercise = build_exercise(tmp_path, MEANS, "means", given=TABLE)
    assert exercise.check(MEANS + '[["area", "price"]].iloc[::-1]').status == "passed"
    causes = {
        MEANS + ".reset_index()": "unexpected column 'city'",
        MEANS + ".reset_index(drop=True)": "not the expected row labels",
        MEANS + ".head(2)": "shape (3, 2) is expected",
        MEANS + ".assign(area=0)": "wrong values under 'area'",
    }
    for source, advice in causes.items():
        assert advice in exercise.check(source).cause.advice
    assert not any(text in exercise.case_file for text in ("Oslo", "price", "3.125"))


def test_row_order_counts_in_a_table_that_is_sorted_by_value(tmp_path):
    exercise = build_exercise(tmp_path, MEANS + '.sort_values("price")', "means", given=TABLE)
    assert "their order counts" in exercise.check(MEANS).cause.advice


@pytest.mark.long
def test_large_table_is_compared_through_a_summary(tmp_path):
    given = """import pandas as pd
index = np.arange(30_000)
rows = pd.DataFrame({"x": np.sin(index), "code": (index % 7).astype(str), "k": index % 5})
rows.loc[17, "x"] = np.nan"""
    solution = "clean = rows.assign(code=rows.code.astype(int))"
    exercise = build_exercise(tmp_path, solution, "clean", given=given)
    reordered = f"{solution}.iloc[::-1, ::-1].astype({{'k': 'Float64'}})\nclean['x'] *= 1 + 1e-7"
    assert exercise.check(reordered).status == "passed"
    causes = {
        "clean = rows": "wrong values under 'code'",
        f"{solution}.fillna(0)": "wrong values under 'x'",
        f"{solution}\nclean.loc[12345, 'k'] += 1": "wrong values under 'k'",
        f"{solution}.dropna()": "a DataFrame of shape (29999, 3) where",
    }
    for source, advice in causes.items():
        assert advice in exercise.check(source).cause.advice


def test_faulty_line_of_a_computed_value_is_found(tmp_path):
    solution = "deviations = x - x.mean()\nspread = np.sum(deviations**2) / len(x)"
    exercise = build_exercise(tmp_path, solution, "spread", given="x = np.array([1.5, 3, 8.25])")
    assert (
        exercise.check(solution.replace("x - x", "x + x"), has_search=True).line
        == "deviations = x + x.mean()"
    )


def test_none_is_blank_only_as_a_placeholder(tmp_path):
    exercise = build_exercise(tmp_path, "ranks = sorted(x)", "ranks", given="x = [3, 1]")
    assert exercise.check("ranks = None").status == "not attempted"
    assert "is None here" in exercise.check("ranks = x.sort()").cause.advice


def test_value_of_a_given_cell_is_not_an_attempt(tmp_path):
    exercise = build_exercise(tmp_path, "x = sorted(x)", "x", given="x = [3, 1]")
    assert exercise.check(STUB).status == "not attempted"
    assert exercise.check("x.sort()").status == "passed"


def test_wrong_part_is_named(tmp_path):
    exercise = build_exercise(tmp_path, "w, b = 1.5, 0.25", "(w, b)", 'parts=["w", "b"]')
    assert exercise.check("w, b = 1.5, 0.3").cause.advice == "Look at `b`. The rest is right."


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        (("'a'", "'c'"), "choices=['a', 'b', 'c']"),
        (("'yes'", "'never'"), ""),
        (("{'a'}", "{'b', 'c'}"), "choices=['a', 'b', 'c']"),
        (("2", "0.5"), ""),
        (("2", "'none'"), "choices=[2, 'none']"),
        (("True", "False"), ""),
    ],
)
def test_concealed_options_have_the_same_case_file_and_message(tmp_path, options, fields):
    exercises = [
        build_exercise(tmp_path, f"q = {option}", "q", f"reveal_result=False, {fields}")
        for option in options
    ]
    assert exercises[0].case_file == exercises[1].case_file
    (message,) = {exercises[0].check(f"q = {option}").message for option in options}
    assert "shown only after grading" in message


def test_concealed_answer_of_another_form_fails(tmp_path):
    exercise = build_exercise(tmp_path, "q = 'b'", "q", "reveal_result=False, choices=['a', 'b']")
    assert exercise.check("q = 'z'").cause.advice == "Choose among 'a', 'b'."
    assert "where text is expected" in exercise.check("q = ['a', 'b']").cause.advice
    assert exercise.check("q = ...").status == "not attempted"


@pytest.mark.parametrize(
    ("solution", "fields", "error"),
    [
        ("def q(): pass", "", "needs `cases`"),
        ("q = 'd'", "choices=['a', 'b']", "not among `choices`"),
        ("q = np.random.rand()", "", "does not pass its own check"),
        ("q = 1", "reveal_result=False, cases=print", "for a fixed value"),
    ],
)
def test_build_rejects_an_invalid_fixed_value(tmp_path, solution, fields, error):
    with pytest.raises(UserError, match=error):
        build_exercise(tmp_path, solution, "q", fields)
