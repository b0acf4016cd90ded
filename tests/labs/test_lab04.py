"""Test lab 4's solutions against independent oracles, its quoted numbers, and its plots."""

import statistics
from dataclasses import replace

import autograd
import autograd.numpy as anp
import matplotlib.pyplot as plt
import numpy as np
import pytest
from pytest import approx

from autograder.authoring.lab import load_lab
from gdutils import CheckFailed, check
from gdutils.data import load_penguins, make_houses
from gdutils.explorers.scaling import BatchExplorer
from gdutils.plots.scaling import plt_costs, plt_features, plt_paths, plt_predictions
from gdutils.plots.surface import CostSurface

LAB = load_lab("04_scaling_and_batches")
predict = LAB.evaluate_answer("predict_many")
gradient = LAB.evaluate_answer("gradient_many")
descend = LAB.evaluate_answer("descend_many")
standardize = LAB.evaluate_answer("standardize")
standardize_new = LAB.evaluate_answer("standardize_new")
make_batches = LAB.evaluate_answer("make_batches")
run_epoch = LAB.evaluate_answer("run_epoch")
train_epochs = LAB.evaluate_answer("train_epochs")
X, Y = make_houses()
CENTRED, Z = X - [100, 3], standardize(X)[0]


def train(X, y, alpha, batch_size, orders, start=None):
    def train_one_epoch(w, b, order):
        return run_epoch(X, y, w, b, alpha, make_batches(order, batch_size), gradient)

    return train_epochs(*start or (np.zeros(X.shape[1]), 0.0), orders, train_one_epoch)


def compute_cost(X, y, w, b):
    return anp.mean((anp.dot(X, w) + b - y) ** 2) / 2


def solve_least_squares(X, y):
    return np.linalg.lstsq(np.column_stack([X, np.ones(len(y))]), y)[0]


def get_final_parameters(run):
    return run[0][-1], run[1][-1]


def create_point_cloud(n):
    points = np.random.default_rng(0).normal(size=(min(n, 10_000), 3))
    return points[:, :2], points[:, 2]


def create_spiral_run(n):
    angles = np.linspace(0, 20, n)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * angles[:, None], angles


FIGURES = {
    "plt_predictions": lambda n: plt_predictions(
        create_point_cloud(n)[1], create_point_cloud(n)[0][:, 0], "mass (g)"
    ),
    "plt_features": lambda n: plt_features(
        create_point_cloud(n)[0] * [30, 1], create_point_cloud(n)[0], ["area", "rooms"]
    ),
    "plt_paths": lambda n: plt_paths(*create_point_cloud(n), {"run": create_spiral_run(n)}),
    "plt_costs": lambda n: plt_costs(
        create_point_cloud(n)[1],
        {"run": (create_point_cloud(n)[0], create_spiral_run(n))},
        epochs=3,
    ),
}
EXPLORERS = {"BatchExplorer": lambda: BatchExplorer(CENTRED, Z, Y, train)}


def test_prediction_and_gradient_agree_with_einsum_and_autograd():
    w, b = np.array([1.5, -2.0]), 0.7
    assert predict(X, w, b) == approx(np.einsum("ij,j->i", X, w) + b)
    dj_dw, dj_db = autograd.grad(compute_cost, (2, 3))(X, Y, w, b)
    assert np.append(*gradient(X, Y, w, b)) == approx(np.append(dj_dw, dj_db))


def test_standardising_agrees_with_the_statistics_module():
    scaled, mean, std = standardize(X)
    for j, column in enumerate(X.T.tolist()):
        normal = statistics.NormalDist(statistics.fmean(column), statistics.pstdev(column))
        assert (mean[j], std[j]) == approx((normal.mean, normal.stdev))
        assert scaled[:, j] == approx([normal.zscore(value) for value in column])
        assert standardize_new(np.full((1, 2), 7), mean, std)[0, j] == approx(normal.zscore(7))


def test_three_tenths_are_constant_despite_rounding():
    column = np.full((3, 1), 0.1)
    assert column.std() == approx(1.4e-17, rel=0.01, abs=0)
    assert standardize(column)[0] == approx(np.zeros((3, 1)))


def make_answer_with_constant_std(value):
    def answer(X):
        scaled, mean, std = standardize(X)
        return scaled, mean, np.where(np.ptp(X, axis=0) == 0, value, std)

    return answer


@pytest.mark.parametrize("value", [0, 1e-17, 1])
def test_a_constant_columns_std_may_be_about_zero_or_one(value, capsys):
    check("standardize", make_answer_with_constant_std(value))
    assert "passed" in capsys.readouterr().out


@pytest.mark.parametrize("value", [0.5, -1, np.nan, np.inf])
def test_any_other_std_for_a_constant_column_is_explained(value):
    with pytest.raises(CheckFailed, match="about 0, or else 1"):
        check("standardize", make_answer_with_constant_std(value))


def test_amplified_noise_in_a_constant_column_is_explained():
    def answer(X):
        mean, std = X.mean(axis=0), X.std(axis=0)
        return (X - mean) / np.maximum(std, 1e-12), mean, std

    with pytest.raises(CheckFailed, match="must become zeros"):
        check("standardize", answer)


@pytest.mark.parametrize(("size", "lengths"), [(8, [8] * 6 + [2]), (49, [49, 1]), (64, [50])])
def test_batches_partition_the_whole_order(size, lengths):
    order = np.random.default_rng(0).permutation(50)
    batches = make_batches(order, size)
    assert list(map(len, batches)) == lengths
    assert np.concatenate(batches).tolist() == order.tolist()


def test_full_batches_reach_the_least_squares_fit():
    runs = (
        descend(Z, Y, np.zeros(2), 0.0, 0.5, 60, gradient),
        train(Z, Y, 0.5, 64, [range(50)] * 60),
    )
    for run in runs:
        assert np.append(*get_final_parameters(run)) == approx(solve_least_squares(Z, Y))


def test_batches_of_one_agree_with_the_update_as_a_matrix():
    orders = [np.random.default_rng(seed).permutation(50) for seed in range(3)]
    point = np.zeros(3)
    for i in np.concatenate(orders):
        row = np.append(Z[i], 1)
        point = (np.eye(3) - 0.1 * np.outer(row, row)) @ point + 0.1 * Y[i] * row
    assert np.append(*get_final_parameters(train(Z, Y, 0.1, 1, orders))) == approx(point)


def test_worked_examples_are_correct():
    table, w = np.array([[1, 2], [3, 4], [5, 0]]), np.array([10, 3])
    assert predict(table, w, 1).tolist() == [17, 43, 51]
    assert np.append(*gradient(table, np.array([14, 43, 57]), w, 1)).tolist() == [-9, 2, -1]
    parts = [part.tolist() for part in standardize(np.array([[1, 10, 7], [3, 50, 7]]))]
    assert parts == [[[-1, -1, 0], [1, 1, 0]], [2, 30, 7], [1, 20, 1]]
    new = standardize_new(np.array([[5, 20, 9]]), np.array([2, 30, 7]), np.array([1, 20, 0]))
    assert new.tolist() == [[3, -0.5, 2]]


def test_quoted_scaling_results_are_correct():
    assert X.mean(axis=0).tolist() == [100, 3]
    assert np.sqrt(2 * compute_cost(X, Y, [3, 0], 50)) == approx(62, abs=0.5)
    assert np.divide(*gradient(X, Y, np.zeros(2), 0)[0]) == approx(33, abs=0.5)
    limits = [2 / np.linalg.eigvalsh(table.T @ table / 50)[-1] for table in (CENTRED, Z)]
    assert 0.0016 < limits[0] < 0.0017
    assert limits[1] == approx(1.8, abs=0.05)
    w, b = get_final_parameters(descend(CENTRED, Y, np.zeros(2), 0.0, 0.0016, 100, gradient))
    assert compute_cost(CENTRED, Y, w, b) / compute_cost(CENTRED, Y, [0, 0], 0) == approx(
        2 / 3, abs=0.03
    )
    assert w[1] / solve_least_squares(CENTRED, Y)[1] == approx(0.25, abs=0.03)
    w, b = get_final_parameters(descend(Z, Y, np.zeros(2), 0.0, 0.5, 10, gradient))
    assert compute_cost(Z, Y, w, b) == approx(189, abs=0.5)


def test_small_batches_start_best_and_end_worst():
    rng = np.random.default_rng(1)
    orders = [rng.permutation(50) for _ in range(30)]
    first_epoch_costs = [
        compute_cost(Z, Y, *get_final_parameters(train(Z, Y, 0.1, size, orders[:1])))
        for size in (1, 8, 50)
    ]
    final_costs = [
        compute_cost(Z, Y, *get_final_parameters(train(Z, Y, 0.2, size, orders)))
        for size in (1, 8, 50)
    ]
    assert first_epoch_costs == sorted(first_epoch_costs)
    assert final_costs == sorted(final_costs, reverse=True)


def test_penguin_mass_error_is_about_350_grams():
    features, masses = load_penguins()
    assert features.shape == (342, 3)
    assert [*features[0], masses[0]] == [39.1, 18.7, 181, 3750]
    rng = np.random.default_rng(2)
    train_rows, test_rows = np.split(rng.permutation(342), [272])
    scaled, mean, std = standardize(features[train_rows])
    w, b = get_final_parameters(
        train(scaled, masses[train_rows], 0.05, 16, [rng.permutation(272) for _ in range(30)])
    )
    assert (
        compute_cost(scaled, masses[train_rows], w, b)
        < 1.02 * CostSurface(scaled, masses[train_rows]).minimum_cost
    )
    test_cost = compute_cost(
        standardize_new(features[test_rows], mean, std), masses[test_rows], w, b
    )
    assert np.sqrt(2 * test_cost) == approx(350, abs=10)


def test_the_surface_has_the_true_costs_and_level_contours():
    surface = CostSurface(CENTRED, Y)
    assert surface.optimum == approx(solve_least_squares(CENTRED, Y))
    contour = surface.compute_contours(10)[:120]
    points = np.column_stack([contour, np.full(120, surface.optimum[2])])
    assert surface.compute_costs(points) == approx(
        compute_cost(CENTRED, Y, contour[0], surface.optimum[2])
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extreme_value", [np.inf, np.nan, 1e300])
def test_plots_handle_non_finite_and_huge_values(extreme_value):
    table = np.array([[1, 2], [extreme_value, -extreme_value], [3, 1]])
    run = table, table[:, 0]
    figures = [
        plt_predictions(Y[:3], table[:, 0], "price").figure,
        plt_features(X[:3], table, ["area", "rooms"]),
        plt_paths(table, Y[:3], {"run": run}),
    ]
    for figure in figures:
        figure.canvas.draw()
        assert np.isfinite([ax.axis() for ax in figure.axes]).all()
        plt.close(figure)


def test_every_control_changes_the_image():
    explorer = EXPLORERS["BatchExplorer"]()
    images = [explorer.png]
    for control, value in zip(
        explorer.create_widget().children[0].children, (1e-4, True, 3, 1, 60, 0), strict=True
    ):
        control.value = value
        images.append(explorer.png)
    assert len(set(images)) == 7


@pytest.mark.filterwarnings("error")
def test_the_explorer_draws_a_run_that_overflows():
    explorer = EXPLORERS["BatchExplorer"]()
    assert explorer.render_png(replace(explorer.state, alpha=3, batch_size=1)) != explorer.png
