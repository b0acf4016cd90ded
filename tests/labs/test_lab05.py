"""Test lab 5's solutions against independent oracles, its quoted numbers, and its plots."""

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, log_expit

from autograder.authoring.lab import load_lab
from gdutils.explorers.neuron import CORNERS, GATES, NeuronExplorer
from gdutils.plots.curves import plt_curves
from gdutils.plots.neuron import plt_decisions, plt_sampled, plt_secants

LAB = load_lab("05_neuron")
forward_difference = LAB.evaluate_answer("forward_difference")
central_difference = LAB.evaluate_answer("central_difference")
numerical_gradient = LAB.evaluate_answer("numerical_gradient")
sigmoid = LAB.evaluate_answer("sigmoid")
neuron = LAB.evaluate_answer("neuron")
cost = LAB.evaluate_answer("logistic_cost")
descent = LAB.evaluate_answer("neuron_descent")
gradient = LAB.evaluate_answer("logistic_gradient")


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return rng.normal(size=(9, 3)), rng.integers(0, 2, 9), rng.normal(size=3), 0.4


def create_ramp(n):
    return np.linspace(1, 2, n)


def plot_random_decisions(n):
    points = np.random.default_rng(0).normal(size=(min(n, 10_000), 2))
    return plt_decisions(points, points[:, 0] > 0, {"a model": lambda X: X[:, 0] + 0.5})


FIGURES = {
    "plt_curves": lambda n: plt_curves(
        create_ramp(n), {"a": create_ramp(n) ** 9}, "x", "y", log="xy"
    ),
    "plt_secants": lambda n: plt_secants(np.exp, 1.0, 1 / n, 3.0, 2.8),
    "plt_sampled": lambda n: plt_sampled(create_ramp(n), create_ramp(n), {"speed": create_ramp(n)}),
    "plt_decisions": plot_random_decisions,
}
EXPLORERS = {"NeuronExplorer": lambda: NeuronExplorer(neuron, sigmoid)}


def train_gate(gate, cost_function=cost):
    targets = np.array(GATES[gate])
    return descent(CORNERS, targets, 2.0, 300, 1e-5, cost_function, numerical_gradient)


def test_the_differences_have_first_and_second_order_errors_until_rounding_wins():
    def compute_error(method, h):
        return abs(method(np.exp, 1.0, h) - np.e)

    assert compute_error(forward_difference, 1e-2) / compute_error(
        forward_difference, 1e-3
    ) == approx(10, rel=0.01)
    assert compute_error(central_difference, 1e-2) / compute_error(
        central_difference, 1e-3
    ) == approx(100, rel=0.01)
    assert (
        compute_error(central_difference, 1e-5)
        < 1e-9
        < 1e-4
        < compute_error(central_difference, 1e-15)
    )


def test_numerical_gradient_agrees_with_autograd_on_integers_and_leaves_them_alone():
    def f(t):
        return anp.sin(t[0] * t[1]) + t[2] ** 3 * t[0]

    theta = np.array([1, -2, 3])
    assert numerical_gradient(f, theta, 1e-5) == approx(autograd.grad(f)(theta * 1.0))
    assert theta.tolist() == [1, -2, 3]


def test_sigmoid_and_neuron_agree_with_scipy(data):
    X, _, w, b = data
    z = np.array([-1000, -30, 0, 2, 1000])
    with np.errstate(over="ignore"):
        assert sigmoid(z) == approx(expit(z))
    assert neuron(X, w, b, sigmoid) == approx(expit(np.einsum("ij,j", X, w) + b))


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_cost_agrees_with_scipy_even_when_saturated(data, scale):
    X, y, w, b = data
    z = X @ w * scale + b
    assert cost(X, y, w * scale, b) == approx(-log_expit(np.where(y, z, -z)).mean())


def test_the_gradient_agrees_with_autograd(data):
    X, y, w, b = data

    def compute_textbook_cost(w, b):
        p = 1 / (1 + anp.exp(-anp.dot(X, w) - b))
        return -anp.mean(y * anp.log(p) + (1 - y) * anp.log(1 - p))

    assert np.append(*gradient(*data)) == approx(
        np.append(*autograd.grad(compute_textbook_cost, (0, 1))(w, b))
    )


@pytest.mark.parametrize("gate", ["OR", "AND", "NAND"])
def test_a_neuron_learns_the_gates_that_a_line_separates(gate):
    assert neuron(CORNERS, *train_gate(gate), sigmoid) == approx(GATES[gate], abs=0.06)


def test_xor_and_a_neuron_without_a_bias_stay_at_one_half():
    for w, b in (train_gate("XOR"), train_gate("AND", lambda X, y, w, b: cost(X, y, w, 0.0))):
        assert neuron(CORNERS, w, b, sigmoid) == approx([0.5] * 4)


def test_worked_examples_are_correct():
    assert forward_difference(lambda x: x**2, 3, 0.5) == 6.5
    assert central_difference(lambda x: x**3, 2, 0.5) == 12.25
    assert numerical_gradient(np.prod, np.array([2, 5]), 0.5) == approx([5, 2])
    outputs = neuron(np.array([[0, 1], [1, 1]]), np.array([2.0, 3.0]), -3, sigmoid)
    assert outputs == approx([0.5, 0.881], abs=5e-4)
    saturated = cost(np.array([[0.0], [1.0]]), np.array([1, 0]), np.array([1000.0]), 0)
    assert saturated == approx(500.347, abs=5e-4)
    assert sigmoid(36) < 1 == sigmoid(37)
    step = descent(CORNERS, np.array(GATES["AND"]), 2, 1, 1e-5, cost, numerical_gradient)
    assert np.append(*step) == approx([0, 0, -0.5], abs=1e-9)
    slopes = gradient(CORNERS, np.array(GATES["OR"]), np.zeros(2), 0)
    assert np.append(*slopes) == approx([-0.25] * 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extreme_value", [np.inf, np.nan, 0.0])
def test_plots_handle_non_finite_and_zero_values(extreme_value):
    row = np.full(4, extreme_value)
    for figure in (
        plt_curves(create_ramp(4), {"a": row}, "x", "y", log="xy").figure,
        plt_secants(lambda x: extreme_value, 1.0, 0.5, extreme_value, extreme_value),
        plt_sampled(row, row, {"speed": row}),
        plt_decisions(CORNERS, GATES["OR"], {"a": lambda X: np.full(len(X), extreme_value)}),
    ):
        figure.canvas.draw()
        assert all(ax.get_xlabel() and ax.get_ylabel() for ax in figure.axes)


@pytest.mark.parametrize(
    ("values", "log", "rules"), [([-1, 2], "", [[0, 0]]), ([0, 2], "", []), ([-1, 2], "y", [])]
)
def test_zero_gets_a_line_only_where_curves_are_drawn_on_both_sides(values, log, rules):
    lines = plt_curves([1, 2], {"a": values}, "x", "y", log=log).lines
    assert [list(line.get_ydata()) for line in lines[1:]] == rules


def test_a_boundary_is_drawn_at_one_half_but_not_through_rounding_noise():
    models = {"line": lambda X: X[:, 0] + 0.2, "noise": lambda X: 0.5 + 1e-12 * (X[:, 0] - 0.3)}
    line, noise = plt_decisions(CORNERS, GATES["OR"], models).axes
    assert line.collections[0].get_paths()[0].vertices[:, 0] == approx(0.3)
    assert not noise.collections


def test_every_control_changes_the_image():
    explorer = EXPLORERS["NeuronExplorer"]()
    images = {explorer.png}
    for control, value in zip(
        explorer.create_widget().children[0].children, ("XOR", 0, 0, 0), strict=True
    ):
        control.value = value
        images.add(explorer.png)
    assert len(images) == 5
