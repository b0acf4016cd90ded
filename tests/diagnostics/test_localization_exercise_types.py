"""The faulty line is found in classes, cells and modules, and through libraries."""

import importlib
import sys
import textwrap
from dataclasses import replace

import numpy as np
import pytest
from support.exercise_types import build_exercise
from support.exercises import check_source, make_suite, run_cell

from gdutils.analysis.provided_code import list_provided_lines
from gdutils.checking.answer_files import MANIFEST_FILENAME
from gdutils.checking.arguments import encode_argument
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.invocation import invoke_suite
from gdutils.checking.labels import restore_labels
from gdutils.checking.loader import get_cases_directory, use_lab_directory
from gdutils.checking.models import Case, TestSuite
from gdutils.interactive.result_cache import diagnose_answer


def make_typed_suite(type_name, settings, load_reference, *calls):
    cases = tuple(Case(encode_argument(call), None) for call in calls)
    suite = TestSuite("f", "tiny", (), cases, (), (), (), "", "", "", 1e-5, 1e-8)
    suite = replace(suite, type_name=type_name, type_settings=settings)
    results = invoke_suite(suite, load_reference(suite)).call_results
    assert not any(result.error for result in results), results
    expected = restore_labels([result.value for result in results])
    return replace(suite, cases=tuple(map(Case, (case.args for case in cases), expected)))


def introduce_fault(source, correct_text, faulty_text):
    """Return the faulty source, and the text of its changed line."""
    assert source.count(correct_text) == 1
    faulty_source = source.replace(correct_text, faulty_text)
    (line,) = set(faulty_source.split("\n")) - set(source.split("\n"))
    return faulty_source, line.strip()


CLASS_SOURCE = """
class Average:
    def __init__(self, rate):
        self.rate = rate
        self.value = 0.0
        self.count = 0

    def update(self, x):
        self.count += 1
        self.value = self.rate * self.value + (1 - self.rate) * x
        return self.value / (1 - self.rate ** self.count)
"""


@pytest.mark.parametrize(
    ("correct_text", "faulty_text"),
    [
        ("self.count += 1", "self.count = 1"),
        ("self.value = self.rate *", "value = self.rate *"),
        ("** self.count", "** count"),
        ("self.value = 0.0", "self.value = 1.0"),
    ],
)
def test_fault_is_located_in_a_method(correct_text, faulty_text):
    calls = [
        {"rate": rate, "$steps": [["update", {"x": x}] for x in xs]}
        for rate, xs in ((0.9, (1.5, -2.25, 4.0)), (0.35, (7.1, 0.6)))
    ]
    suite = make_typed_suite("class", {}, lambda _: run_cell(CLASS_SOURCE)["Average"], *calls)
    source, line = introduce_fault(CLASS_SOURCE, correct_text, faulty_text)
    assert diagnose_answer(suite, run_cell(source)["Average"]).line == line


def test_fault_is_located_in_a_dataclass(tmp_path):
    source = """
        from dataclasses import dataclass
        @dataclass
        class Point:
            x: float
            def subtract(self, other):
                return self.x - other
    """
    calls = "Call(x=between(rng, -9, -1)).call_method('subtract', other=n)"
    exercise = build_exercise(tmp_path, source, "Point", calls=calls)
    result = exercise.check(source.replace("- other", "+ other"), has_search=True)
    assert result.line == "return self.x + other"


CELL_SOURCE = """best_k, lowest = None, float("inf")
for k, error in zip(ks, errors):
    if error < lowest:
        lowest = error
        best_k = k
"""


@pytest.mark.parametrize(
    ("correct_text", "faulty_text"), [("lowest = error", "lowest = k"), ("k = k", "k = error")]
)
def test_fault_is_located_in_a_cell_and_the_notebook_is_unchanged(correct_text, faulty_text):
    data_cell = "ks, errors = [1, 3], [0.5, 0.25]\n"

    def run_notebook(source):
        return run_cell(source, run_cell(data_cell)), [data_cell, source]

    suite = make_typed_suite(
        "cell",
        {"expression": "best_k", "inputs": ["ks", "errors"]},
        lambda suite: get_exercise_type(suite).load_answer(None, *run_notebook(CELL_SOURCE)),
        {"ks": [1, 5, 9], "errors": [0.4, 0.1, 0.3]},
        {"ks": [2, 4, 8, 16], "errors": [0.9, 0.7, 0.2, 0.6]},
        {"ks": [7, 11], "errors": [0.3, 0.8]},
    )
    source, line = introduce_fault(CELL_SOURCE, correct_text, faulty_text)
    namespace, cells = run_notebook(source)
    variables = dict(namespace)
    assert diagnose_answer(suite, namespace["best_k"], namespace, cells).line == line
    assert namespace == variables


MODULE_SOURCE = """import lab_distances


def find_nearest(points, query):
    distances = [lab_distances.measure(point, query) for point in points]
    return distances.index(min(distances))


def f(points, query):
    return points[find_nearest(points, query)]
"""


def test_fault_in_a_module_is_reported_with_its_file(tmp_path, monkeypatch):
    (tmp_path / "lab_distances.py").write_text("def measure(a, b):\n    return abs(a - b)\n")
    (tmp_path / "lab_nearest.py").write_text(MODULE_SOURCE.replace("min(", "max("))
    monkeypatch.syspath_prepend(tmp_path)
    suite = make_suite(
        lambda points, query: min(points, key=lambda point: abs(point - query)),
        {"points": [1.3, 8.1, 4.7], "query": 5.0},
        {"points": [-2.2, 0.9, 6.4, 3.3], "query": 0.1},
    )
    with use_lab_directory(tmp_path):
        (get_cases_directory() / "tiny").mkdir(parents=True)
        (get_cases_directory() / "tiny" / MANIFEST_FILENAME).write_text("lab_nearest.py\n")
        try:
            result = diagnose_answer(suite, importlib.import_module("lab_nearest").f)
        finally:
            del sys.modules["lab_nearest"], sys.modules["lab_distances"]
    assert "Look at line 6 of lab_nearest.py: " in result.message
    assert result.line == "return distances.index(max(distances))"


def test_line_of_the_lab_is_never_reported():
    helper = "def scale(x):\n    return 3 * x\n"
    stub = "def f(x):\n    raise NotImplementedError()\n    return y + 0.5\n"
    answer = "def f(x):\n    y = scale(x)\n    return y + 0.5\n"
    for reference, given_line in [
        (lambda x: 4 * x + 0.5, "return 3 * x"),
        (lambda x: 3 * x - 0.5, "return y + 0.5"),
    ]:
        suite = make_suite(reference, {"x": 1.7}, {"x": -4.1}, {"x": 0.3})
        assert check_source(suite, answer, run_cell(helper)).line == given_line
        suite = replace(suite, provided_lines=list_provided_lines(stub, [helper]))
        result = check_source(suite, answer, run_cell(helper))
        assert given_line not in result.message


def test_edits_do_not_make_lapack_print(capfd):
    source = """
        import numpy as np
        def f(x, y):
            X = np.stack([x / (len(x) - 2), np.ones(len(x))], axis=1)
            return np.linalg.lstsq(X, y, rcond=None)[0][0]
    """
    suite = make_suite(lambda x, y: 0.123, {"x": np.arange(3.0), "y": np.array([1.0, 4.0, 2.0])})
    assert check_source(suite, source).status == "failed"
    assert tuple(capfd.readouterr()) == ("", "")


def check_library_fault(source, calls, correct_text, faulty_text):
    source = textwrap.dedent(source)
    suite = make_suite(run_cell(source)["f"], *calls, rtol=1e-4, atol=1e-6)
    faulty_source, line = introduce_fault(source, correct_text, faulty_text)
    result = check_source(suite, faulty_source)
    assert line in [text for _, text in result.lines], result.message


@pytest.mark.parametrize(
    ("correct_text", "faulty_text"),
    [
        ('groupby("city")', 'groupby("shop")'),
        *(
            pytest.param(*texts, marks=pytest.mark.long)
            for texts in [
                (", ascending=False", ""),
                ("axis=1", "axis=0"),
                (".mean()", ".sum()"),
                ('["price"] > 2', '["Price"] > 2'),
                ("> 2", "< 2"),
                ("ranked = means.sort", "ranked = means; means.sort"),
                (".head(2)", ".head(3)"),
            ]
        ),
    ],
)
def test_fault_is_located_in_pandas_code(correct_text, faulty_text):
    import pandas as pd

    source = """
        def f(sales):
            sales = sales[sales["price"] > 2].copy()
            sales["cost"] = sales[["price", "tax"]].sum(axis=1)
            means = sales.groupby("city")["cost"].mean()
            ranked = means.sort_values(kind="stable", ascending=False)
            return ranked.head(2)
    """
    rng = np.random.default_rng(0)
    tables = [
        pd.DataFrame(
            {
                "city": rng.choice(["Oslo", "Rome", "Lima", "Bern"], row_count),
                "shop": rng.choice(["north", "south", "east"], row_count),
                "price": rng.uniform(0, 9, row_count).round(2),
                "tax": rng.uniform(0, 1, row_count).round(2),
            }
        )
        for row_count in (12, 16, 20)
    ]
    check_library_fault(source, [{"sales": table} for table in tables], correct_text, faulty_text)


@pytest.mark.long
@pytest.mark.parametrize(
    ("correct_text", "faulty_text"),
    [
        ("scaler.transform(", "scaler.fit_transform("),
        ("StandardScaler()", "StandardScaler(with_std=False)"),
        ("predict_proba(", "predict("),
        ("[:, 1]", "[:, 0]"),
    ],
)
def test_fault_is_located_in_scikit_learn_code(correct_text, faulty_text):
    source = """
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler
        def f(X, y, X_new):
            scaler = StandardScaler()
            scaled = scaler.fit_transform(X)
            model = LogisticRegression()
            model.fit(scaled, y)
            scaled_new = scaler.transform(X_new)
            probabilities = model.predict_proba(scaled_new)
            return probabilities[:, 1]
    """
    rng = np.random.default_rng(0)
    calls = [
        {"X": rng.normal(3, 2, (n, 2)), "y": np.arange(n) % 2, "X_new": rng.normal(3, 2, (4, 2))}
        for n in (10, 14)
    ]
    check_library_fault(source, calls, correct_text, faulty_text)


@pytest.mark.long
@pytest.mark.parametrize(
    ("correct_text", "faulty_text"),
    [
        ("dim=1", "dim=0"),
        ("log_softmax", "softmax"),
        ("optimizer.zero_grad(); loss", "loss"),
        ("optimizer.step()", "optimizer.step"),
        ("-(scores", "(scores"),
    ],
)
def test_fault_is_located_in_pytorch_code(correct_text, faulty_text):
    torch = pytest.importorskip("torch")
    source = """
        import torch
        def f(X, targets, initial_weights):
            weights = initial_weights.clone().requires_grad_()
            optimizer = torch.optim.SGD([weights], lr=0.1)
            for step in range(3):
                scores = torch.log_softmax(X @ weights, dim=1)
                loss = -(scores * targets).sum()
                optimizer.zero_grad(); loss.backward()
                optimizer.step()
            return weights.detach()
    """
    generator = torch.Generator().manual_seed(0)
    shapes = {"X": (4, 2), "targets": (4, 3), "initial_weights": (2, 3)}
    calls = [
        {name: torch.rand(shape, generator=generator) for name, shape in shapes.items()}
        for _ in range(2)
    ]
    check_library_fault(source, calls, correct_text, faulty_text)
