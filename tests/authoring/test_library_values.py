"""Objects of pandas, SciPy, scikit-learn and PyTorch as arguments and results of exercises."""

import json
import textwrap
from dataclasses import dataclass

import pytest

from autograder.authoring.case_files import parse_suites, serialize_case_files
from autograder.authoring.case_generation import generate_public_suite, invoke_on_cases
from autograder.authoring.lab import create_lab
from autograder.authoring.numerical_stability import generate_stable_suite
from autograder.authoring.validation import validate_exercise
from autograder.worker.tolerance import passes_fresh_cases
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.notebook.cells import read_cells

PANDAS = """
import numpy as np, pandas as pd
CITIES = ["Rome", "Oslo", "Lima", "Kyiv"]
def make_sales(rng, n):
    return pd.DataFrame(
        {
            "city": pd.Categorical(rng.choice(CITIES[:3], n), CITIES),
            "day": pd.to_datetime("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, n), "D"),
            "price": np.where(np.arange(n) == 1, np.nan, rng.uniform(1, 9, n).round(2)),
            "count": rng.integers(1, 9, n),
        },
        index=rng.permutation(n) + 10,
    )
"""
SPARSE = """
import numpy as np, scipy.sparse as sp
def make_matrix(rng, n, k=4):
    return sp.csr_matrix(rng.uniform(1, 9, (n, k)).round(1) * (rng.random((n, k)) < 0.5))
"""
SKLEARN = """
import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.cluster import KMeans
"""
TORCH = """
import numpy as np, torch
from torch import nn
def draw(rng, *shape, **options):
    return torch.tensor(rng.normal(size=shape), dtype=torch.float32, **options)
def with_gradient(rng, n):
    weights = draw(rng, n, requires_grad=True)
    weights.grad = draw(rng, n)
    return weights
def make_training(rng, n):
    model = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
    for parameter in model.parameters():
        parameter.data = draw(rng, *parameter.shape)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    return dict(model=model, optimizer=optimizer, x=draw(rng, n, 2))
"""
STEP = "optimizer.zero_grad(); model(x).pow(2).mean().backward(); optimizer.step()"


@dataclass
class Problem:
    """An exercise whose answers are the bodies of a function with `parameters`."""

    setup: str
    parameters: str
    call: str  # The arguments of the Call, which may use `rng` and the size `n`.
    correct_answers: list[str]  # The first is the reference.
    incorrect_answers: dict[str, str]  # With a part of the message for each.
    spec_fields: str = ""
    steps: str = ""


QUICK_PROBLEMS = {
    "groupby": Problem(
        PANDAS,
        "sales",
        "sales=make_sales(rng, n)",
        [
            "return sales.groupby('city', observed=True)['price'].sum()",
            "return pd.Series({c: sales.price[sales.city == c].sum() for c in set(sales.city)})",
        ],
        {
            "return sales.groupby('city', observed=False)['price'].sum()": (
                "unexpected label 'Kyiv'"
            ),
            "return sales.groupby('city', observed=True)['count'].sum()": "'city': [",
        },
        "rows=['sales']",
    ),
    "iterator": Problem(
        "import itertools",
        "items",
        "items=map(int, rng.integers(1, 99, n))",
        ["yield from itertools.accumulate(items)", "return list(itertools.accumulate(items))"],
        {"return [sum(items) for _ in items]": "items=iter([", "yield items[0]": "TypeError"},
    ),
    "random_generator": Problem(
        "import numpy as np",
        "generator, n",
        "generator=np.random.default_rng(rng.integers(10**6)), n=n",
        ["return generator.normal(size=n)", "return [generator.normal() for _ in range(n)]"],
        {"return np.random.normal(size=n)": "a seeded numpy.Generator"},
    ),
    "boolean": Problem(
        "import numpy as np",
        "x",
        "x=rng.normal()",
        ["return x > 0", "return np.float64(x) > 0"],
        {"return [x > 0]": "not yet"},
    ),
    "float32": Problem(
        "import numpy as np",
        "x",
        "x=rng.normal(3, 1, 20 * n).astype('float32')",
        [
            "z = (x - x.mean()) / x.std(); return z, z.mean()",
            "x = x.astype(float); return x / x.std() - x.mean() / x.std(), 0.0",
        ],
        {"z = (x - x.mean()) / x.std(ddof=1); return z, z.mean()": "not yet"},
    ),
}
LONG_PROBLEMS = {
    "multi_index": Problem(
        PANDAS,
        "sales",
        "sales=make_sales(rng, n)",
        [
            "return sales.groupby(['city', sales.day.dt.to_period('M')])."
            "agg({'price': ['mean', 'max']})",
            "return sales.groupby(['city', sales.day.dt.to_period('M')], "
            "sort=False)[['price']].agg(['max', 'mean'])",
        ],
        {
            "return sales.groupby(['city', sales.day.dt.to_period('M')])."
            "agg({'price': ['mean']})": "lacks the column ('price', 'max')"
        },
    ),
    "new_columns": Problem(
        PANDAS,
        "sales, start",
        "sales=make_sales(rng, n), start=pd.Timestamp(2023, 12, int(rng.integers(1, 28)))",
        [
            "return sales.assign(age=sales.day - start, band=pd.cut(sales.price, [0, 5, 10]))",
            "sales['band'] = pd.cut(sales.price, [0.0, 5.0, 10.0]); "
            "sales['age'] = sales.day - start; return sales",
        ],
        {
            "return sales.assign(age=start - sales.day, band=pd.cut(sales.price, [0, 5, 10]))": (
                "['age']"
            ),
            "return sales.assign(age=sales.day - start, band=pd.cut(sales.price, [0, 5, 10], "
            "right=False))": "[0, 5)",
        },
    ),
    "frame_in_place": Problem(
        PANDAS,
        "sales",
        "sales=make_sales(rng, n)",
        ["sales['price'] = sales.price.fillna(0)", "sales.fillna({'price': 0}, inplace=True)"],
        {"return sales.fillna({'price': 0})": "in place"},
    ),
    "sorted_rows": Problem(
        PANDAS,
        "sales",
        "sales=make_sales(rng, n)",
        [
            "return sales.dropna().sort_values('price')",
            "return sales.nsmallest(len(sales) - 1, 'price')",
        ],
        {"return sales.dropna()": "order"},
    ),
    "sparse": Problem(
        SPARSE,
        "matrix",
        "matrix=make_matrix(rng, n)",
        [
            "return matrix.T @ matrix",
            "assert matrix.format == 'csr'; return matrix.toarray().T @ matrix.toarray()",
        ],
        {"return matrix @ matrix.T": "csr_matrix({("},
        "rows=['matrix']",
    ),
    "large_sparse": Problem(
        SPARSE,
        "matrix",
        "matrix=make_matrix(rng, n)",
        ["return sp.block_diag([matrix] * 50)", "return sp.kron(sp.eye(50), matrix).tocsc()"],
        {"return sp.kron(matrix, sp.eye(50))": "not yet"},
    ),
    "estimator_argument": Problem(
        SKLEARN,
        "model, x, y",
        "model=make_pipeline(StandardScaler(), Ridge(alpha=n)), "
        "x=rng.normal(size=(n, 2)), y=rng.normal(size=n)",
        [
            "return model.fit(x, y).score(x, y)",
            "return 1 - np.var(model.fit(x, y).predict(x) - y) / y.var()",
        ],
        {"return model.score(x, y)": "Ridge(alpha="},
    ),
    "fitted_argument": Problem(
        SKLEARN,
        "model, x",
        "model=LinearRegression().fit(rng.normal(size=(n, 2)), rng.normal(size=n)), "
        "x=rng.normal(size=(3, 2))",
        ["return model.predict(x)", "return x @ model.coef_ + model.intercept_"],
        {"return x @ model.coef_": "not yet"},
    ),
    "estimator_result": Problem(
        SKLEARN,
        "x, y",
        "x=rng.normal(size=(n, 2)), y=rng.normal(size=n)",
        ["return LinearRegression().fit(x, y)", "return Ridge(alpha=0).fit(x, y)"],
        {"return Ridge().fit(x, y)": "predict"},
        steps=".call_method('predict', X=rng.normal(size=(2, 2))).get_attribute('coef_')",
    ),
    "clusters": Problem(
        SKLEARN,
        "x",
        "x=rng.normal(size=(3 * n, 2))",
        [
            "return KMeans(2, random_state=0).fit(x).labels_",
            "return KMeans(2, random_state=0).fit_predict(x)",
        ],
        {"return KMeans(3, random_state=0).fit_predict(x)": "not yet"},
    ),
    "loss": Problem(
        TORCH,
        "scores, labels",
        "scores=draw(rng, n, 4, requires_grad=True), labels=torch.tensor(rng.integers(0, 4, n))",
        [
            "return nn.functional.cross_entropy(scores, labels)",
            "p = scores.exp() / scores.exp().sum(1, keepdim=True); return -p[range(len(p)), "
            "labels].log().mean().item()",
            "return nn.functional.cross_entropy(scores.double(), labels)",
        ],
        {
            "return nn.functional.cross_entropy(scores, labels, reduction='sum')": (
                "requires_grad=True"
            )
        },
        "rows=['scores', 'labels']",
    ),
    "returned_gradient": Problem(
        TORCH,
        "values",
        "values=rng.normal(size=n).round(2).tolist()",
        [
            "x = torch.tensor(values, requires_grad=True); x.softmax(0)[0].backward(); "
            "return x.grad",
            "p = np.exp(values) / np.exp(values).sum(); return p[0] * (np.eye(len(p))[0] - p)",
        ],
        {"return torch.tensor(values, requires_grad=True).softmax(0)": "not yet"},
    ),
    "backward": Problem(
        TORCH,
        "w, x",
        "w=draw(rng, n, requires_grad=True), x=draw(rng, n)",
        ["((w @ x) ** 2).backward()", "w.grad = (2 * (w @ x) * x).detach()"],
        {"(w @ x).backward()": "w.grad", "(w @ x) ** 2": "w.grad"},
    ),
    "update": Problem(
        TORCH,
        "parameters",
        "parameters=[with_gradient(rng, n), with_gradient(rng, 2)]",
        [
            "for p in parameters: p.data -= 0.1 * p.grad; p.grad.zero_()",
            "for p in parameters: p.data.add_(p.grad, alpha=-0.1); p.grad = None",
        ],
        {"for p in parameters: p.data -= 0.1 * p.grad": "parameters.grad"},
    ),
    "training_step": Problem(
        TORCH,
        "model, optimizer, x",
        "**make_training(rng, n)",
        [STEP, "(model(x) ** 2).mean().backward(); optimizer.step(); optimizer.zero_grad()"],
        {STEP.replace("mean", "sum"): "SGD(lr=0.1)", STEP.rpartition(";")[0]: "as it was"},
    ),
}


def make_source(problem, body):
    return f"def f({problem.parameters}):\n    {body}"


def build_problem(directory, problem):
    """Return the lab of `problem`, and its public and fresh suites as case files hold them."""
    (directory / "f.py").write_text(
        problem.setup
        + textwrap.dedent(f"""
        from autograder.spec import *
        def cases(rng):
            for n in (4, 7):
                yield Call({problem.call}){problem.steps}
        exercise = Exercise(cases=cases, {problem.spec_fields})""")
    )
    cells = [
        {"cell_type": "code", "source": source, "metadata": {"nbgrader": metadata}}
        for source, metadata in [
            (problem.setup, {"grade_id": "setup", "locked": True}),
            (make_source(problem, problem.correct_answers[0]), {"grade_id": "f", "solution": True}),
            ('check("f", f)', {"grade_id": "check_f", "grade": True, "points": 1}),
        ]
    ]
    lab = create_lab("own", read_cells(json.dumps({"cells": cells})), directory)
    public_suite = generate_public_suite(lab, "f")
    validate_exercise(lab, public_suite, make_source(problem, "raise NotImplementedError()"))
    suites = {"f": public_suite, "fresh": generate_stable_suite(lab, "f", "secret", public_suite)}
    return lab, *parse_suites(
        serialize_case_files("own", "", suites, [], b'{"cells": []}')
    ).values()


@pytest.mark.parametrize(
    "name",
    [*QUICK_PROBLEMS, *(pytest.param(name, marks=pytest.mark.long) for name in LONG_PROBLEMS)],
)
def test_equivalent_answers_pass_and_wrong_ones_are_explained(tmp_path, name):
    problem = (QUICK_PROBLEMS | LONG_PROBLEMS)[name]
    lab, public_suite, fresh_suite = build_problem(tmp_path, problem)
    for body in [*problem.correct_answers, *problem.incorrect_answers]:
        answer = lab.evaluate_answer("f", make_source(problem, body))
        result = evaluate_invocation(public_suite, invoke_on_cases(public_suite, answer))
        passes_grading = passes_fresh_cases(fresh_suite, invoke_on_cases(fresh_suite, answer))
        is_correct = body in problem.correct_answers
        assert (result.status == "passed", passes_grading) == (is_correct, is_correct), (
            result.message
        )
        assert problem.incorrect_answers.get(body, "passed") in result.message
