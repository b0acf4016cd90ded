"""Classes, functions that update an argument, and functions that draw random numbers."""

import pytest
from support.exercise_types import STUB, build_exercise

from autograder.utils.errors import UserError

SOLUTION = """class Model:
    def __init__(self, rate):
        self.rate = rate
        self.velocity = np.zeros(2)
    def fit(self, x):
        self.mean_ = x.mean()
        return self
    def step(self, gradient):
        self.velocity -= self.rate * gradient
        return self.velocity
    def apply(self, weights):
        weights += self.velocity
"""
CALLS = (
    "Call(rate=between(rng, 0.1, 0.5)).call_method('fit', x=rng.uniform(1, 2, n))"
    ".get_attribute('mean_').call_method('step', gradient=away_from_zero(rng, 2))"
    ".call_method('step', gradient=away_from_zero(rng, 2))"
    ".call_method('apply', weights=away_from_zero(rng, 2))"
)
CLASS_STUB = f"class Model:\n    def fit(self, x):\n        {STUB}"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    return build_exercise(directory, SOLUTION, "Model", calls=CALLS, stub=CLASS_STUB)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("self.velocity -= self.rate", "self.velocity = self.velocity - self.rate"),
        ("gradient", "g"),
        ("weights += self.velocity", "weights += self.velocity\n        return self"),
        ("self, rate", "self, verbose=False, rate=1"),
    ],
)
def test_equivalent_class_passes(model, old, new):
    assert model.check(SOLUTION.replace(old, new)).message == "task: passed."


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("velocity -=", "velocity +=", "The result of `step`"),
        ("velocity -= self", "velocity = -self", "`step` is right the first time"),
        ("        return self\n", "", "`fit` returns None"),
        ("self.mean_", "mean_", "Your object has no `mean_`"),
        ("x.mean()", "x.sum()", "the length of `x`"),
        ("weights +=", "weights = weights +", "`apply` leaves the caller's `weights`"),
        ("self.rate * ", "rate * ", "unless it is stored in `self`"),
        ("step(self, ", "step(", "with `self` as the first"),
    ],
)
def test_wrong_class_is_told_which_member_fails(model, old, new, advice):
    result = model.check(SOLUTION.replace(old, new))
    assert result.status == "failed" and advice in result.cause.advice


def test_faulty_line_in_a_method_is_found(model):
    source = SOLUTION.replace("weights +=", "weights -=")
    assert model.check(source, has_search=True).line == "weights -= self.velocity"


def test_message_shows_the_calls_up_to_the_wrong_one(model):
    details = model.check(SOLUTION.replace("velocity -= ", "velocity = -")).diagnosis.details
    prefixes = ["obj = Model(rate=", "obj.fit(x=", "obj.mean_  # ", "obj.step(", "obj.step(", "got"]
    lines = [line.strip() for line in details.splitlines()]
    assert all(map(str.startswith, lines, prefixes)) and "apply" not in details


def test_blank_method_is_named_despite_a_leftover_raise_in_another(model):
    source = SOLUTION.replace("weights += self.velocity", STUB)
    result = model.check(source.replace("return self\n", f"return self\n        {STUB}\n"))
    assert result.status == "not attempted" and "in `apply`" in result.message


def test_dataclass_that_returns_instances(tmp_path):
    solution = """
        from dataclasses import dataclass
        @dataclass
        class Point:
            x: float
            def scale(self, k):
                return Point(self.x * k)
            @property
            def size(self):
                return abs(self.x)
            def __sub__(self, other):
                return self.x - other.x
    """
    calls = (
        "Call(x=between(rng, -9, -1)).call_method('scale', k=n).get_attribute('size')"
        ".call_method('__sub__', other=Call(x=n))"
    )
    exercise = build_exercise(tmp_path, solution, "Point", calls=calls)
    assert exercise.check(solution).status == "passed"
    assert exercise.check(solution.replace("* k", "+ k")).status == "failed"
    assert "`size`" in exercise.check(solution.replace("abs(", "(")).cause.advice
    result = exercise.check(solution.replace("- other", "+ other"))
    assert "obj.__sub__(other=Point(x=" in result.message


def test_cell_that_creates_an_object(tmp_path):
    solution, given = "line = np.poly1d(np.polyfit(x, y, 1))", "x, y = np.eye(3)[:2]"
    calls = "Call(x=rng.random(n), y=rng.random(n)).call_method('__call__', val=n)"
    exercise = build_exercise(tmp_path, solution, "line", calls=calls, given=given)
    assert exercise.check("line = np.polynomial.Polynomial.fit(x, y, 1)").status == "passed"
    assert "never reads `y`" in exercise.check(solution.replace("y, 1", "x, 1")).message
    result = exercise.check(solution.replace("y, 1", "-y, 1"))
    assert "sign" in result.cause.advice and "obj = line  # with x=" in result.message


@pytest.mark.long
def test_pytorch_module(tmp_path):
    solution = """
        class Net(torch.nn.Module):
            def __init__(self, size):
                super().__init__()
                self.layer = torch.nn.Linear(size, 2)
            def forward(self, x):
                return torch.tanh(self.layer(x))
    """
    tensor = "__import__('torch').tensor(rng.normal(size=(2, n))).float()"
    calls = f"Call(size=n).call_method('__call__', x={tensor})"
    exercise = build_exercise(tmp_path, solution, "Net", calls=calls, given="import torch")
    assert "only one order of draws" in exercise.warnings[0]
    assert exercise.check(solution.replace("x)", "inputs)")).status == "passed"
    assert exercise.check(solution.replace("tanh", "sigmoid")).status == "failed"


def test_build_rejects_a_class_with_nothing_to_compare(tmp_path):
    calls = "Call(rate=between(rng, 0.1, 0.5)).call_method('fit', x=rng.random(n))"
    with pytest.raises(UserError, match="no method in its cases returns a value"):
        build_exercise(tmp_path, SOLUTION, "Model", calls=calls)


@pytest.mark.parametrize("is_forbidden", [False, True])
def test_function_is_judged_by_the_argument_that_it_updates(tmp_path, is_forbidden):
    header, calls = "def update(w, g):\n    ", "Call(w=rng.random(n), g=rng.random(n))"
    fields = f"forbid_mutation={is_forbidden}"
    exercise = build_exercise(tmp_path, f"{header}w -= 2 * g", "update", fields, calls)
    assert exercise.warnings == []
    assert exercise.check(f"{header}w[:] = w - g - g\n    return w").status == "passed"
    assert exercise.check(f"{header}return w - 2 * g").cause.name == "argument not updated"
    status = exercise.check(f"{header}g *= 2\n    w -= g").status
    assert status == ("failed" if is_forbidden else "passed")


@pytest.mark.parametrize(
    ("body", "has_warning"),
    [
        ("return x + np.random.rand(len(x))", True),
        ("np.random.seed(3)\n    return x + np.random.rand(len(x))", True),
        ("return x + np.random.default_rng().random(len(x))", True),
        ("return np.sort(np.random.permutation(x))", False),
    ],
)
def test_build_says_if_only_one_order_of_draws_passes(tmp_path, body, has_warning):
    solution = f"def draw(x):\n    {body}"
    exercise = build_exercise(tmp_path, solution, "draw", calls="Call(x=rng.random(n))")
    assert ("only one order of draws can pass" in "".join(exercise.warnings)) == has_warning
    assert exercise.check("np.random.rand(7)", solution).status == "passed"
