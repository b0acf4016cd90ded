"""Test lab 2's solutions against independent oracles, its quoted numbers, and its plots."""

import autograd
import matplotlib.pyplot as plt
import numpy as np
import pytest
from pytest import approx

import gdutils
from autograder.authoring.lab import load_lab
from gdutils.plots.surface import CostSurface

LAB = load_lab("02_linear_regression")
predict = LAB.evaluate_answer("predict")
cost = LAB.evaluate_answer("compute_cost")
gradient = LAB.evaluate_answer("compute_gradient")
descend = LAB.evaluate_answer("gradient_descent")
until_flat = LAB.evaluate_answer("descend_until_flat")
X, Y = np.array([1.0, 2.0]), np.array([300.0, 500.0])


@pytest.fixture
def data():
    return np.random.default_rng(0).normal(size=(2, 20))


def test_prediction_cost_and_gradient_agree_with_numpy_and_autograd(data):
    x, y = data
    assert predict(x, 1.5, -2) == approx(np.polyval([1.5, -2], x))
    best, (residual,), *_ = np.polyfit(x, y, 1, full=True)
    assert cost(x, y, *best) == approx(residual / 40)
    assert gradient(x, y, 1.5, -2.0) == approx(
        np.array(autograd.grad(cost, (2, 3))(x, y, 1.5, -2.0))
    )


def test_both_descents_reach_the_least_squares_line(data):
    best = np.polyfit(*data, 1)
    assert descend(*data, 0, 0, 0.3, 500, cost, gradient)[:2] == approx(best)
    assert until_flat(*data, 0, 0, 0.3, 1e-10, 5000, gradient)[:2] == approx(best)


def test_quoted_two_house_results_are_correct():
    assert gradient(X, Y, 0, 0) == (-650, -400)
    assert cost(X, Y, 100, 150) == 6250
    w, b, costs, _ = descend(X, Y, 0, 0, 0.01, 10_000, cost, gradient)
    assert costs[0] == 79274.8125
    assert (w, b) == approx((199.9929, 100.0116), abs=5e-5)
    assert predict(np.array([1.2]), w, b) == approx([340.0], abs=0.05)
    costs = descend(X, Y, 0, 0, 0.8, 10, cost, gradient)[2]
    assert costs[0] == approx(257_800)
    assert costs[9] == approx(5.6042e9, rel=1e-4)


def test_each_factor_of_ten_in_the_tolerance_costs_about_320_steps():
    runs = [
        until_flat(X, Y, 0, 0, 0.1, tolerance, 10_000, gradient)
        for tolerance in (1, 0.1, 0.01, 1e-3)
    ]
    assert np.diff([steps for _, _, steps in runs]) == approx([326, 315, 314], abs=1)
    assert runs[0][1] == approx(115, abs=0.5)


def test_the_surface_of_one_feature_has_the_true_costs_on_a_grid(data):
    surface = CostSurface(*data)
    assert surface.optimum == approx(np.polyfit(*data, 1))
    ws, bs = [-1, 0.5, 2], [0, 3]
    expected = np.array([[cost(*data, w, b) for w in ws] for b in bs])
    assert surface.compute_costs(np.dstack(np.meshgrid(ws, bs))) == approx(expected)


@pytest.mark.parametrize(("x", "y", "scales"), [(2, 6, [3, 6]), (0, 6, [6, 6]), (2, 0, [0.5, 1])])
def test_the_scales_follow_the_data_and_are_never_zero(x, y, scales):
    assert CostSurface([x, -x], [y, y]).compute_scales() == approx(scales)


def create_run(n):
    return np.linspace([0, 0], [199, 101], n), np.geomspace(8e4, 1e-3, n)


def create_houses(n):
    x = np.linspace(1, 2, min(n, 10_000))
    return x, 200 * x + 100 + 20 * np.sin(50 * x)


def get_vectorised_answer(name):
    return LAB.evaluate_answer(name, LAB.load_style_sources(name)[0])


FIGURES = {
    "plt_house_x": lambda n: gdutils.plt_house_x(
        *create_houses(n), 100 * create_houses(n)[0] + 150
    ),
    "plt_gradients": lambda n: gdutils.plt_gradients(
        *create_houses(n),
        get_vectorised_answer("compute_cost"),
        get_vectorised_answer("compute_gradient"),
    ),
    "plt_cost_history": lambda n: gdutils.plt_cost_history(create_run(n)[1]),
    "plt_contour_wgrad": lambda n: gdutils.plt_contour_wgrad(*create_houses(n), create_run(n)[0]),
    "plt_divergence": lambda n: gdutils.plt_divergence(*create_run(n), *create_houses(n)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("steps", [slice(None), slice(-3, None)])
def test_plots_handle_an_overflowed_run(steps):
    with np.errstate(all="ignore"):
        _, _, costs, path = descend(X, Y, 0, 0, 0.8, 1500, cost, gradient)
    assert np.isnan(costs[-1])
    for figure in (
        gdutils.plt_divergence(path[steps], costs[steps], X, Y),
        gdutils.plt_cost_history(costs[steps]),
        gdutils.plt_contour_wgrad(X, Y, path[steps]).figure,
    ):
        figure.canvas.draw()
        assert all(np.isfinite(ax.get_ylim()).all() for ax in figure.axes)


def test_plt_contour_wgrad_accepts_ranges_and_levels():
    _, ax = plt.subplots()
    gdutils.plt_contour_wgrad(
        X, Y, create_run(50)[0], ax, w_range=[180, 220, 0.5], b_range=[80, 120, 0.5],
        contours=[1, 5, 10, 20], resolution=0.5,
    )  # fmt: skip
    assert (ax.get_xlim(), ax.get_ylim()) == ((180, 220), (80, 120))
