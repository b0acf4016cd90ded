"""Test lab 6's solutions against independent oracles, its open tasks, and its quoted numbers."""

import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import autograd
import matplotlib.pyplot as plt
import numdifftools as nd
import numpy as np
import pytest
import sympy as sp
from autograd.test_util import check_grads
from pytest import approx
from scipy import optimize, special, stats

from autograder.authoring.case_generation import generate_fresh_suite, invoke_on_cases
from autograder.authoring.lab import load_lab, run_cell
from autograder.worker.tolerance import passes_fresh_cases
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.plots.autodiff import plt_comparison, plt_route, plt_tangents
from gdutils.rules import autodiff as rules

LAB = load_lab("06_autograd")
symbolic_gradient = LAB.evaluate_answer("symbolic_gradient")
minimise = LAB.evaluate_answer("minimise")
noisy_line = LAB.evaluate_answer("noisy_line")
mse = LAB.evaluate_answer("mse")
fit_model = LAB.evaluate_answer("fit_model")
plot_fit = LAB.evaluate_answer("plot_fit")
log_loss = LAB.evaluate_answer("log_loss")
logsumexp = LAB.evaluate_answer("logsumexp")


def create_plot_calls(values):
    steps = np.arange(1, len(values) + 1)
    return {
        "plt_tangents": lambda: plt_tangents(np.sin, values, values),
        "plt_route": lambda: plt_route(optimize.rosen, np.column_stack([values, values]), (1, 1)),
        "plt_comparison": lambda: plt_comparison(steps, {"a": values, "b": values}, {"b": values}),
    }


FIGURES = {
    name: lambda n, name=name: create_plot_calls(np.linspace(0.1, 2, n))[name]()
    for name in create_plot_calls([])
}


def find_cell_source(text):
    (source,) = [
        cell.source for cell in LAB.cells if cell.cell_type == "code" and text in cell.source
    ]
    return source


def load_demonstration_function(function):
    namespace = {}
    for text in ("import sympy", f"def {function}("):
        run_cell(find_cell_source(text), namespace)
    return namespace[function]


def judge_source(name, source):
    exercise = load_suite(name)
    return evaluate_invocation(
        exercise, invoke_on_cases(exercise, LAB.evaluate_answer(name, source))
    )


def judge_edited_reference(name, old, new):
    assert old in LAB.get_reference_source(name)
    return judge_source(name, LAB.get_reference_source(name).replace(old, new))


def test_three_differentiation_methods_agree_on_rosenbrock():
    rosenbrock, (u, v) = load_demonstration_function("rosenbrock"), sp.symbols("u v")
    value, slopes = autograd.value_and_grad(rosenbrock)(np.zeros(2))
    assert (value, *slopes) == (1, -2, 0)
    assert symbolic_gradient(rosenbrock([u, v]), [u, v], [0, 0]) == [-2, 0]
    assert symbolic_gradient(rosenbrock([u, v]), [u, v], [2, 3]) == [802, -200]
    for hessian in (autograd.hessian, nd.Hessian):
        matrix = hessian(rosenbrock)(np.ones(2), factor=105)
        assert matrix == approx(np.array([[842, -420], [-420, 210]]))


def test_the_taylor_sine_has_the_slope_of_its_polynomial():
    slope = autograd.grad(load_demonstration_function("taylor_sine"))(np.pi)
    assert round(slope, 4) == -0.9999
    assert slope == approx(sum((-(np.pi**2)) ** k / special.factorial(2 * k) for k in range(7)))


def test_minimise_follows_the_closed_form_on_a_shifted_bowl():
    centre, start = np.array([1.5, -2, 7]), np.array([4, -3, 1])
    path = minimise(lambda p: ((p - centre) ** 2).sum(), start, 0.1, 30)
    assert path == approx(centre + np.outer(0.8 ** np.arange(31), start - centre))


def test_noisy_line_draws_from_the_stated_distributions():
    x, y = noisy_line(np.random.default_rng(0), 5000, 2, 1, 0.5)
    assert stats.kstest(x, stats.uniform(-2, 4).cdf).pvalue > 0.01
    assert stats.kstest(y - 2 * x - 1, stats.norm(0, 0.5).cdf).pvalue > 0.01


def test_the_fitted_line_is_the_least_squares_line():
    x, y = noisy_line(np.random.default_rng(6), 100, 2, 1, 0.5)
    best, (residual,), *_ = np.polyfit(x, y, 1, full=True)
    assert mse(x, y, *best) == approx(residual / 100)
    assert fit_model(mse, x, y, 0.1, 100) == approx(best)


def test_the_logistic_fit_has_the_greatest_likelihood():
    rng = np.random.default_rng(1)
    x = rng.uniform(-2, 2, 100)
    y = rng.binomial(1, special.expit(2 * x + 1))

    def compute_negative_log_likelihood(p):
        return -stats.bernoulli.logpmf(y, special.expit(p[0] * x + p[1])).mean()

    assert log_loss(x, y, 0.7, -0.3) == approx(compute_negative_log_likelihood([0.7, -0.3]))
    best = optimize.minimize(compute_negative_log_likelihood, [0, 0]).x
    assert fit_model(log_loss, x, y, 2.0, 300) == approx(best, abs=1e-3)


@pytest.mark.parametrize("shift", [0, 1000, -1000])
def test_logsumexp_and_its_rule_agree_with_scipy(shift):
    x = np.array([0.5, -1, 2]) + shift
    assert logsumexp(x) == approx(special.logsumexp(x))
    assert autograd.grad(lambda x: 3 * logsumexp(x))(x) == approx(3 * special.softmax(x))
    check_grads(logsumexp, modes=["rev"])(x - shift)


def test_worked_examples_are_correct():
    u, v = sp.symbols("u v")
    x, y = np.array([1, 2]), np.array([4, 2])
    assert symbolic_gradient(u**2 * v, [u, v], [3, 5]) == [30, 9]
    assert minimise(lambda p: p @ p, np.array([4, -3, 1]), 0.25, 2)[2] == approx([1, -0.75, 0.25])
    assert mse(x, y, 2, 1) == 5
    assert fit_model(mse, x, y, 0.1, 1) == approx((0.8, 0.6))
    assert log_loss(np.array([0, 2]), np.array([1, 0]), 1, 0) == approx(1.410, abs=5e-4)
    assert logsumexp(np.array([1000.0, 1000.0])) == approx(1000.693, abs=5e-4)


def test_plot_fit_draws_its_worked_example():
    _, ax = plt.subplots()
    plot_fit(ax, np.array([3, 1, 2]), np.array([8, 2, 5]), np.square)
    assert ax.collections[0].get_offsets().tolist() == [[3, 8], [1, 2], [2, 5]]
    assert ax.lines[0].get_xydata().tolist() == [[1, 1], [2, 4], [3, 9]]


@pytest.mark.parametrize(
    "extra",
    ["plt.plot(x, y)", "plt.figure(); 1 / 0", "ax.twinx()", "ax.remove()", "ax.figure.clear()"],
)
def test_a_plot_check_leaves_no_figure_and_nothing_for_the_next_answer(extra):
    student_figure_number = plt.figure().number
    judge_edited_reference("plot_fit", "# END SOLUTION", extra)
    assert plt.get_fignums() == [student_figure_number]
    assert judge_source("plot_fit", LAB.get_reference_source("plot_fit")).status == "passed"
    assert (
        judge_source("plot_fit", "def plot_fit(ax, x, y, model): pass").cause == rules.NOTHING_DRAWN
    )


@pytest.mark.parametrize("draw", ["rng.uniform", "rng.normal"])
def test_samples_from_another_generator_are_told_so(draw):
    other_draw = draw.replace("rng", "np.random.default_rng()")
    assert judge_edited_reference("noisy_line", draw, other_draw).cause == rules.OWN_RANDOMNESS


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("noisy_line", "return x, y", "return y", "wrong shape"),
        ("noisy_line", "return x, y", "return x[1:], y[1:]", "wrong number of samples"),
        ("noisy_line", "return x, y", "return x, y * np.nan", "not finite"),
        ("noisy_line", "rng.uniform", "rng.integers", "whole numbers only"),
        ("mse", "return ", "", "nothing returned"),
        (
            "mse",
            "np.mean(errors**2)",
            "errors.dot(errors) / len(x)",
            "operation that autograd lacks",
        ),
        ("mse", "np.mean(errors**2)", "round(np.mean(errors**2), 2)", "wrapper taken off"),
        ("logsumexp", "return lambda", "lambda", "rule returns no function"),
    ],
)
def test_unlisted_mistakes_get_a_cause(name, old, new, cause):
    assert judge_edited_reference(name, old, new).cause.name == cause


@pytest.mark.parametrize("name", FIGURES)
@pytest.mark.parametrize("values", [[1, np.inf, np.nan, -1e300, 0], [np.nan], [0]])
def test_plots_handle_non_finite_and_zero_values(name, values):
    figure = create_plot_calls(np.array(values, dtype=float))[name]().figure
    figure.canvas.draw()
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in figure.axes)


JAX_SECTION = find_cell_source("import jax")


def test_without_jax_its_section_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jax", None)
    run_cell(JAX_SECTION, {"np": np})
    (line,) = capsys.readouterr().out.splitlines()
    assert "pip install jax" in line


@pytest.mark.skipif(not find_spec("jax"), reason="the jax extra is not installed")
def test_jax_quietly_gives_the_same_gradient():
    # In a process of its own, because JAX starts threads that make later forks unsafe.
    imports = "import autograd.numpy as np\nfrom autograd import grad, value_and_grad"
    script = "\n".join([imports, find_cell_source("def rosenbrock("), JAX_SECTION])
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    from_autograd, *_, from_jax = run.stdout.splitlines()
    assert from_jax == from_autograd
    assert run.stderr == ""


def test_a_grid_that_passes_in_public_passes_on_the_narrowest_fresh_data():
    fresh = generate_fresh_suite(LAB, "plot_fit", "secret")
    args = fresh.cases[0].args | {"x": {"$array": [-2.0, -1.0, -3.0], "dtype": "float32"}}
    fresh = replace(fresh, cases=(replace(fresh.cases[0], args=args),))
    style = next(source for source in LAB.load_style_sources("plot_fit") if "arange" in source)
    assert passes_fresh_cases(fresh, invoke_on_cases(fresh, LAB.evaluate_answer("plot_fit", style)))
