"""Test lab 9's solutions against independent oracles, its quoted numbers, and its plots."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from types import SimpleNamespace

import autograd
import autograd.numpy as anp
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.polynomial import Polynomial, polynomial
from pytest import approx

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab, run_cell
from benchmarks.synthetic_answers import INPUT_CASTS
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import is_passing
from gdutils.explorers.overfitting import FitExplorer
from gdutils.plots.overfitting import DAY, plt_day, plt_errors

LAB = load_lab("09_overfitting")
features = LAB.evaluate_answer("polynomial_features")
split_rows = LAB.evaluate_answer("split_rows")
learning_curve = LAB.evaluate_answer("learning_curve")
cost = LAB.evaluate_answer("penalised_cost")
gradient = LAB.evaluate_answer("penalised_gradient")
stop_early = LAB.evaluate_answer("stop_early")
choose = LAB.evaluate_answer("choose_setting")
split_by_group = LAB.evaluate_answer("split_by_group")
RANDOM = np.random.RandomState(0)
X = RANDOM.normal(size=(30, 8))
Y = 2 * X[:, 0] + 5 + RANDOM.normal(size=30)
TIMES = RANDOM.uniform(-1, 1, 30)


def fit_ridge(X, y, lam=0.0):
    """By the normal equations, with the bias as a last weight that has no penalty."""
    design = np.column_stack([X, np.ones(len(y))])
    penalties = np.diag([lam * len(y)] * X.shape[1] + [0])
    point = np.linalg.solve(design.T @ design + penalties, design.T @ y)
    return point[:-1], point[-1]


def compute_rms_error(X, y, w, b):
    return np.linalg.norm(X @ w + b - y) / np.sqrt(len(y))


def create_decreasing_series(n):
    return 1 / np.arange(1, n + 1)


FIGURES = {
    "plt_day": lambda n: plt_day(
        create_decreasing_series(n), 20 * create_decreasing_series(n), {"degree 1": 10 + DAY}
    ),
    "plt_errors": lambda n: plt_errors(
        1 / create_decreasing_series(n),
        create_decreasing_series(n),
        9 * create_decreasing_series(n),
        "step",
        "g",
        6,
        log=True,
        kept=1,
    ),
}
EXPLORERS = {
    "FitExplorer": lambda: FitExplorer(TIMES[:20], Y[:20], TIMES[20:], Y[20:], features, fit_ridge)
}


@pytest.fixture(scope="module")
def solved():
    """The names of the solved notebook, with all that it printed as `printed`."""
    names, printed = {"__name__": "__main__"}, io.StringIO()
    with redirect_stdout(printed):
        for cell in LAB.cells:
            if cell.cell_type == "code" and not cell.is_test and "progress()" not in cell.source:
                run_cell(cell.source, names)
    plt.close("all")
    return SimpleNamespace(**names, printed=printed.getvalue())


def test_polynomial_fits_agree_with_numpys(solved):
    assert features(TIMES, 5) == approx(polynomial.polyvander(TIMES, 5)[:, 1:])
    for degree in (1, 4, 11):
        w, b = solved.best_fit(features(solved.x_few, degree), solved.y_few)
        oracle = Polynomial.fit(solved.x_few, solved.y_few, degree)
        assert features(DAY, degree) @ w + b == approx(oracle(DAY), abs=1e-3)


def test_the_cost_and_gradient_agree_with_autograd_and_differences():
    def compute_oracle_cost(point):
        w, b = point[:-1], point[-1]
        return anp.mean((anp.dot(X, w) + b - Y) ** 2) / 2 + 0.35 * anp.dot(w, w)

    def compute_reference_cost(point):
        return cost(X, Y, point[:-1], point[-1], 0.7)

    point = np.linspace(-2, 3, 9)
    slopes = np.append(*gradient(X, Y, point[:-1], point[-1], 0.7))
    assert compute_reference_cost(point) == approx(compute_oracle_cost(point))
    assert slopes == approx(autograd.grad(compute_oracle_cost)(point))
    assert slopes == approx(
        [
            (compute_reference_cost(point + h) - compute_reference_cost(point - h)) / 2e-4
            for h in 1e-4 * np.eye(9)
        ]
    )


@pytest.mark.parametrize("lam", [0, 0.01, 3])
def test_the_gradient_vanishes_at_the_closed_form_which_best_fit_finds(solved, lam):
    assert np.append(*gradient(X, Y, *fit_ridge(X, Y, lam), lam)) == approx(np.zeros(9), abs=1e-10)
    assert np.append(*solved.best_fit(X, Y, lam)) == approx(np.append(*fit_ridge(X, Y, lam)))


def test_a_learning_curve_of_means_agrees_with_the_standard_deviation():
    sizes = [1, 5, 20]
    train_errors, validation_errors = learning_curve(
        X[:20], Y[:20], X[20:], Y[20:], sizes, lambda X, y: (np.zeros(8), y.mean())
    )
    assert train_errors == approx([Y[:k].std() for k in sizes])
    assert validation_errors == approx(
        [np.hypot(Y[20:].std(), Y[20:].mean() - Y[:k].mean()) for k in sizes]
    )


@pytest.mark.parametrize("seed", range(20))
def test_stopping_agrees_with_a_search_of_the_whole_run(seed):
    rng = np.random.default_rng(seed)
    run, patience = rng.integers(0, 9, 12).tolist(), rng.integers(1, 6)
    step_count = next((k for k in range(1, 13) if k - 1 - np.argmin(run[:k]) >= patience), 12)
    result = stop_early(0, -1, lambda w, b: (w + 2, b + 1), lambda w, b: run[b], patience, 12)
    best = np.argmin(run[:step_count])
    assert result == (2 * best + 2, best, run[:step_count])


def test_the_choice_is_the_validation_sets_whatever_the_test_set_says():
    penalties = [10, 0, 0.1, 1]
    models = {lam: fit_ridge(X[:12], Y[:12], lam) for lam in penalties}
    best = min(penalties, key=lambda lam: compute_rms_error(X[12:], Y[12:], *models[lam]))
    for model in models.values():
        perfect_targets = X @ model[0] + model[1]
        assert choose(
            X[:12], Y[:12], X[12:], Y[12:], X, perfect_targets, penalties, fit_ridge
        ) == approx(
            (
                best,
                compute_rms_error(X[12:], Y[12:], *models[best]),
                compute_rms_error(X, perfect_targets, *models[best]),
            )
        )


@pytest.mark.parametrize("n_test", [0, 1, 7])
def test_splits_contain_every_row_once(n_test):
    order = np.random.default_rng(n_test).permutation(20)
    sets = split_rows(order, 4, n_test)
    assert list(map(len, sets)) == [16 - n_test, 4, n_test]
    assert np.concatenate(sets).tolist() == order.tolist()
    groups = order % 6
    train, val = split_by_group(groups, [4, 1])
    assert sorted([*train, *val]) == list(range(20))
    assert (set(groups[train]), set(groups[val])) == ({0, 2, 3, 5}, {1, 4})


def convert_to_lists(parts):
    return [np.asarray(part).tolist() for part in parts]


def test_worked_examples_are_correct():
    assert features(np.array([2, -3]), 3).tolist() == [[2, 4, 8], [-3, 9, -27]]
    order = np.array([3, 0, 5, 1, 4, 2])
    assert convert_to_lists(split_rows(order, 2, 1)) == [[3, 0, 5], [1, 4], [2]]
    assert convert_to_lists(split_rows(order, 2, 0)) == [[3, 0, 5, 1], [4, 2], []]
    data = np.ones((3, 1)), np.array([2, 6, 9]), np.ones((1, 1)), np.array([5])
    assert learning_curve(*data, [1, 2], lambda X, y: ([0], y.mean())) == ([0, 2], [3, 1])
    model = np.array([[1, 0], [2, 1]]), np.array([1, 9]), np.array([3, -1]), 0
    assert cost(*model, 4) == 25
    assert convert_to_lists(gradient(*model, 0)) == [[-3, -2], -1]
    assert convert_to_lists(gradient(*model, 4)) == [[9, -6], -1]
    run = [9, 7, 8, 5, 6, 5, 4]
    stopped = stop_early(0, 0, lambda w, b: (w + 1, b + 1), lambda w, b: run[b - 1], 2, 7)
    assert stopped == (4, 4, run[:6])
    groups = np.array([7, 4, 7, 9, 4, 2])
    assert convert_to_lists(split_by_group(groups, [9, 7])) == [[1, 4, 5], [0, 2, 3]]


@pytest.mark.parametrize("name", LAB.exercises)
def test_an_answer_in_float32_passes(name):
    suite = load_suite(name)
    for form, change in INPUT_CASTS.items():
        assert is_passing(suite, invoke_on_cases(suite, change(LAB.evaluate_answer(name)))), form


@pytest.mark.parametrize(
    "line",
    [
        "degree 11: error 0.00 °C",
        "1.9 at degree 4, and 6047 at degree 11",
        "degree 11, 120 readings: training 1.4, validation 1.6",
        "the largest weight is 75",
        "Guessing the mean mass: 800 g\nStopped after 21 steps.",
        "The model kept, from step 11: 515 g\nAfter 500 steps: 912 g",
        "12 readings: lam 0.0003,",
        "50 penguins: lam 0.3, validation 523 g, test 520 g",
        "validation 493 g, test 915 g",
        "[  0.   0.   0. 264.]\n    Their mean is 66 g. On new birds: 1785 g.",
        "Their mean is 611 g. On new birds: 704 g.",
        "Her test error: 529 g\nGuessing the mean: 789 g",
    ],
)
def test_the_cells_print_what_the_text_relies_on(solved, line):
    assert line in solved.printed


def test_plotted_results_match_the_text(solved):
    for degree in range(3, 8):
        model = solved.best_fit(features(solved.x_few, degree), solved.y_few)
        assert compute_rms_error(*solved.day_sets(degree)[1], *model) == approx(2, abs=0.1)
    assert solved.kept_step == 11 == np.argmin(solved.on_unseen) + 1
    assert np.all(np.diff(solved.on_seen) < 0)
    assert solved.day_model[0] == approx(fit_ridge(solved.X_few, solved.y_few, 0.03)[0], abs=1e-4)


def test_split_by_rows_the_model_sees_about_as_many_birds_as_it_has_parameters(solved):
    bird_counts = [
        len(set(solved.ring_numbers[train_rows])) for train_rows, _ in solved.splits["rows"]
    ]
    assert bird_counts == [40, 40, 40, 39]
    assert solved.X_merged.shape[1] + 1 == 41


def test_columns_picked_on_the_training_birds_alone_are_worthless(solved):
    genes, masses = solved.genes, solved.gene_masses
    correlations = [abs(np.corrcoef(column, masses[:70])[0, 1]) for column in genes[:70].T]
    selected_columns = genes[:, np.argsort(correlations)[-20:]]
    model = fit_ridge(selected_columns[:70], masses[:70], 0.3)
    assert compute_rms_error(selected_columns[70:], masses[70:], *model) > solved.gene_spread


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extreme_value", [np.inf, np.nan, 1e300])
def test_huge_error_is_marked_at_the_top_of_the_plot(extreme_value):
    ax = plt_errors([1, 2, 3], [3, 2, 1], [4, 3, extreme_value], "degree", "°C", 6)
    ax.figure.draw_without_rendering()
    line, marks = (plotted_line.get_ydata() for plotted_line in ax.lines[2:])
    assert line.tolist() == [4, 3, 6]
    assert marks == approx([np.nan, np.nan, 6], nan_ok=True)
    plt.close(ax.figure)


def test_every_control_changes_the_image():
    explorer = EXPLORERS["FitExplorer"]()
    *controls, other_readings = explorer.create_widget().children[0].children
    images = [explorer.png]
    for control, value in zip(controls, (3, 15, True, 1.0), strict=True):
        control.value = value
        images.append(explorer.png)
    other_readings.click()
    assert len({*images, explorer.png}) == 6


def test_the_explorer_states_the_errors_of_the_model_that_it_draws():
    explorer = EXPLORERS["FitExplorer"]()
    state = replace(
        explorer.state, degree=3, reading_count=14, penalised=True, lam=0.1, first_row=12
    )
    curve, *_, caption = explorer.update_artists(
        explorer.draw_background(plt.Figure(), state), state
    )
    rows, table = [*range(12, 20), *range(6)], features(TIMES, 3)
    w, b = fit_ridge(table[rows], Y[rows], 0.1)
    assert curve.get_ydata() == approx(polynomial.polyval(DAY, [b, *w]))
    assert caption.get_text() == (
        f"Degree 3, lam 0.1: training error {compute_rms_error(table[rows], Y[rows], w, b):.2f}, "
        f"validation error {compute_rms_error(table[20:], Y[20:], w, b):.2f}"
    )
