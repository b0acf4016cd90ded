"""Test lab 1's solutions against independent oracles, its quoted numbers, and its plots."""

from functools import partial

import autograd
import numpy as np
import pytest
from pytest import approx

from autograder.authoring.lab import load_lab
from gdutils.plots import one_weight as plots

LAB = load_lab("01_one_weight")
delta = LAB.evaluate_answer("find_delta")
absolute = LAB.evaluate_answer("absolute_error")
squared = LAB.evaluate_answer("squared_error")
step = LAB.evaluate_answer("hot_and_cold_step")
search = LAB.evaluate_answer("hot_and_cold_search")
update = LAB.evaluate_answer("update_weight")
sensitivity = LAB.evaluate_answer("sensitivity")
learn = LAB.evaluate_answer("learn_weight")
EXAMPLE_ERROR_FUNCTION = partial(squared, x=0.5, goal=0.8)


def create_ramp(n):
    return np.linspace(0.5, 1.5, n)


FIGURES = {
    "plt_deltas": lambda n: plots.plt_deltas(
        create_ramp(min(n, 10_000)), create_ramp(min(n, 10_000)), 0.8
    ),
    "plt_error_measures": lambda n: plots.plt_error_measures(absolute, squared),
    "plt_bowl": lambda n: plots.plt_bowl(EXAMPLE_ERROR_FUNCTION, create_ramp(n), create_ramp(n)),
    "plt_bowl_steps": lambda n: plots.plt_bowl_steps(EXAMPLE_ERROR_FUNCTION, create_ramp(n)),
    "plt_learning": lambda n: plots.plt_learning(EXAMPLE_ERROR_FUNCTION, create_ramp(n)),
    "plt_predictions": lambda n: plots.plt_predictions(
        {0.1: create_ramp(n), 0.2: -create_ramp(n)}, 0.8
    ),
}


@pytest.mark.parametrize("weight, x, goal", np.random.default_rng(0).normal(size=(4, 3)))
def test_the_references_agree_with_numpy_autograd_and_the_closed_form(weight, x, goal):
    residual = np.polyval([x, -goal], weight)
    assert delta(weight, x, goal) == approx(residual)
    assert absolute(weight, x, goal) == approx(np.linalg.norm([residual]))
    assert squared(weight, x, goal) == approx(np.square(residual))
    slope = autograd.grad(squared)(weight, x, goal)
    assert update(weight, x, goal) == approx(weight - slope / 2)
    assert sensitivity(weight, 0.01, partial(squared, x=x, goal=goal)) == approx(slope + x**2 / 100)
    distances = (weight - goal / x) * (1 - 0.2 * x**2) ** np.arange(6)
    assert learn(weight, x, goal, 0.1, 5) == approx(goal / x + distances)


@pytest.mark.parametrize("stride, moves, end", [(0.25, 4, 1.5), (0.002, 550, 1.6)])
def test_hot_and_cold_search_ends_nearest_the_optimal_weight(stride, moves, end):
    visited = search(0.5, 5000, partial(step, step=stride, error_at=EXAMPLE_ERROR_FUNCTION))
    assert visited == approx(np.linspace(0.5, end, moves + 1))


def test_quoted_errors_are_correct():
    assert EXAMPLE_ERROR_FUNCTION(0.5) == approx(0.3025)
    error_at = partial(squared, x=8.5, goal=1)
    assert [error_at(w) for w in (0.1, 0.11, 0.09)] == approx([0.0225, 0.004225, 0.055225])
    assert step(0.1, 0.01, error_at) == approx(0.11)


def test_quoted_weight_updates_are_correct():
    weights = [0]
    for _ in range(4):
        weights.append(update(weights[-1], 1.1, 0.8))
    assert weights[1:] == approx([0.88, 0.6952, 0.73401, 0.72586], abs=5e-6)
    assert learn(0, 1.1, 0.8, 0.5, 4) == approx(weights)


def test_quoted_learning_rate_results_are_correct():
    errors = [squared(w, 2, 0.8) for w in learn(0.5, 2, 0.8, 0.5, 3)]
    assert errors == approx([0.04, 0.36, 3.24, 29.16])
    assert np.multiply(learn(0.5, 2, 0.8, 0.1, 3), 2) == approx([1.0, 0.84, 0.808, 0.8016])
    assert learn(0.5, 2, 0.8, 0.125, 1)[1] * 2 == approx(0.8)


@pytest.mark.parametrize("held", [2, np.array(2.0), [2], np.array([[2.0]])])
def test_as_number_accepts_scalars_and_one_element_arrays(held):
    assert f"{plots.as_number(held):.1f}" == "2.0"


def test_plt_bowl_draws_the_given_error_function():
    weights, errors = plots.plt_bowl(np.cos, [0, 1, 2]).lines[0].get_data()
    assert errors == approx(np.cos(weights))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("run", [[0.5, 1e140, -1e200, np.inf, np.nan], [np.nan], [2.0]])
def test_plots_handle_overflow_and_a_single_point(run):
    for plot in (
        plots.plt_deltas(run, run, 0.8),
        plots.plt_bowl(EXAMPLE_ERROR_FUNCTION, run, run),
        plots.plt_bowl_steps(EXAMPLE_ERROR_FUNCTION, run),
        plots.plt_learning(EXAMPLE_ERROR_FUNCTION, run),
        plots.plt_predictions({0.5: run}, 0.8),
    ):
        plot.figure.canvas.draw()
        for ax in plot.figure.axes:
            assert np.isfinite(ax.axis()).all()
            assert ax.get_xlabel() and ax.get_ylabel()
