"""Test lab 3's solutions against independent oracles, its quoted numbers, and its plots."""

import io

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from scipy import optimize

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab, run_cell
from gdutils.checking.comparison import iter_numbers
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.explorers.divergence import LANDSCAPES, DescentState, RateExplorer
from gdutils.plots import divergence as plots

LAB = load_lab("03_divergence")
argmin = LAB.evaluate_answer("argmin_search")
maximise = LAB.evaluate_answer("maximise")
descend = LAB.evaluate_answer("descend")
classify = LAB.evaluate_answer("classify_run")
boundary = LAB.evaluate_answer("largest_stable_rate")
sweep = LAB.evaluate_answer("sweep_rates")
backtrack = LAB.evaluate_answer("backtrack")
_, wavy, wavy_slope = LANDSCAPES["non-convex"]
HOUSE_HESSIAN = np.array([[2.5, 1.5], [1.5, 1.0]])


def create_damped_oscillation(n):
    return 2 * np.cos(np.arange(n)) * np.geomspace(1, 0.01, n)


def compute_quadratic_cost(point):
    return point[0] ** 2 + point[1] ** 2


PLOT_FUNCTIONS = {
    "plt_landscape": lambda ws: plots.plt_landscape(wavy, ws[:10_000], (ws[-1], ws[0]), True),
    "plt_gradient_field": lambda ws: plots.plt_gradient_field(
        compute_quadratic_cost, lambda p: 2 * p, np.c_[ws, ws]
    ),
    "plt_runs": lambda ws: plots.plt_runs(np.square, {"a": ws, "b": -ws, "c": ws / 2}),
    "plt_cost_curves": lambda ws: plots.plt_cost_curves({"a": abs(ws), "b": abs(ws) / 2}),
    "plt_sweep": lambda ws: plots.plt_sweep(np.geomspace(1e-5, 10, len(ws)), abs(ws), 0.1),
    "animate_descents": lambda ws: plots.animate_descents(wavy, [ws, -ws]),
}
FIGURES = {
    name: lambda n, draw=draw: draw(create_damped_oscillation(n))
    for name, draw in PLOT_FUNCTIONS.items()
}
EXPLORERS = {"RateExplorer": lambda: RateExplorer(descend)}


@pytest.fixture
def explorer():
    """An explorer, and its controls by their labels."""
    explorer = RateExplorer(descend)
    return explorer, {
        control.description: control for control in explorer.create_widget().children[0].children
    }


def test_searches_agree_with_scipy():
    argmin_w, min_cost, *_ = optimize.brute(wavy, [(-2, 2)], Ns=21, finish=None, full_output=True)
    assert argmin(wavy, np.linspace(-2, 2, 21)) == approx((argmin_w, min_cost))

    def minimise_with_brent(cost):
        result = optimize.minimize_scalar(cost)
        return result.x, result.fun

    assert maximise(lambda w: (w - 2) * (10 - w), minimise_with_brent) == approx((6, 16))


def test_descent_on_a_bowl_follows_the_powers_of_a_matrix():
    factor = np.eye(2) - 0.3 * HOUSE_HESSIAN
    path = descend(lambda point: HOUSE_HESSIAN @ point, np.array([3, -1]), 0.3, 6)
    assert np.allclose(path, [np.linalg.matrix_power(factor, k) @ [3, -1] for k in range(7)])


@pytest.mark.parametrize(
    ("rate", "end", "word"),
    [
        (0.001, 0.852, "converging"),
        (0.005, 0.442, "converging"),
        (0.03, 0.00413, "converging"),
        (0.1, 0, "converging"),
        (0.22, 0.00413, "converging"),
        (0.25, 1, "oscillating"),
        (0.26, 4.66, "diverging"),
        (1e20, np.nan, "diverging"),
    ],
)
def test_quoted_runs_on_4_w_squared_are_correct(rate, end, word):
    path = descend(lambda w: 8 * w, 1.0, rate, 20)
    assert path[-1] == approx(end, rel=2e-3, nan_ok=True)
    assert (path[1] < 0) == (rate >= 0.22)
    assert classify(path) == word


def test_quoted_largest_stable_rate_is_correct():
    assert boundary(np.array([1.0, 2.0])) == approx(2 / 3.42705) == approx(0.58359, abs=5e-6)
    assert boundary(np.array([1000, 2000])) == approx(8e-7)


@pytest.mark.parametrize(("rate_factor", "word"), [(0.98, "converging"), (1.02, "diverging")])
def test_largest_stable_rate_separates_convergence_from_divergence(rate_factor, word):
    x, y = np.random.default_rng(0).normal(1, 2, (2, 20))
    design = np.c_[x, np.ones(20)]
    path = descend(
        lambda p: design.T @ (design @ p - y) / 20, np.ones(2), rate_factor * boundary(x), 99
    )
    assert classify(np.array(path)[:, 0]) == word


def test_quoted_rate_sweep_is_correct():
    def run_trial(rate):
        offset = descend(lambda offset: HOUSE_HESSIAN @ offset, np.array([-200, -100]), rate, 150)[
            -1
        ]
        return offset @ HOUSE_HESSIAN @ offset / 2

    with np.errstate(all="ignore"):
        rates, costs, best = sweep(run_trial, -5, 2)
    assert rates == approx(np.logspace(-5, 2, 8))
    assert costs[-3:] == approx([3e120, np.inf, np.nan], rel=0.2, nan_ok=True)
    assert best == 0.1


@pytest.mark.parametrize("curvature", [0.3, 8, 700])
def test_backtracking_on_a_parabola_takes_the_first_rate_below_one_over_the_curvature(curvature):
    rate = 0.4 / 2 ** max(0, np.ceil(np.log2(0.4 * curvature)))
    step = backtrack(lambda w: curvature * w * w / 2, lambda w: curvature * w, 1.0, 0.4)
    assert step == approx((1 - rate * curvature, rate))


def test_non_convex_cost_has_two_minima_and_a_maximum_between():
    ranges = (-1, 0), (0, 1), (1, 2)
    global_minimum, local_maximum, local_minimum = (
        optimize.brentq(wavy_slope, *ends) for ends in ranges
    )
    assert (global_minimum, local_maximum) == approx((-0.427, 0.68), abs=2e-3)
    ends = [descend(wavy_slope, start, 0.06, 15)[-1] for start in (-2, 0.5, 0.9, 2)]
    assert ends == approx([global_minimum, global_minimum, local_minimum, local_minimum], abs=5e-3)


@pytest.mark.parametrize("name", ["descend", "sweep_rates"])
def test_the_public_cases_overflow_to_inf_and_nan(name):
    values = list(iter_numbers([case.expected for case in load_suite(name).cases]))
    assert np.isinf(values).any() and np.isnan(values).any()


@pytest.mark.parametrize("kind", ["float", "np.float64"])
def test_either_kind_of_float_survives_overflow(kind):
    source = LAB.get_reference_source("descend").replace(
        "path.append(w)", f"w = w if np.ndim(w) else {kind}(w)\n        path.append(w)"
    )
    exercise = load_suite("descend")
    assert (
        evaluate_invocation(
            exercise, invoke_on_cases(exercise, LAB.evaluate_answer("descend", source))
        ).status
        == "passed"
    )


@pytest.mark.parametrize(("old", "new"), [("slope**2 / 2", "slope**2"), ("w - rate", "w + rate")])
def test_a_condition_that_no_real_step_meets_is_diagnosed(old, new):
    exercise, source = (
        load_suite("backtrack"),
        LAB.get_reference_source("backtrack").replace(old, new),
    )
    verdict = evaluate_invocation(
        exercise, invoke_on_cases(exercise, LAB.evaluate_answer("backtrack", source))
    )
    assert verdict.cause.name == "halved to nothing"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[1, -1e100, 1e300, -np.inf, np.nan], [np.nan], [0.0]])
@pytest.mark.parametrize("name", PLOT_FUNCTIONS)
def test_plots_handle_overflow_and_a_single_point(name, values):
    figure = PLOT_FUNCTIONS[name](np.array(values)).figure
    figure.draw_without_rendering()
    assert all(np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all() for ax in figure.axes)


def test_the_animation_has_a_frame_for_each_position_and_loops():
    animation = plots.animate_descents(wavy, [descend(wavy_slope, 2.0, 0.06, 5)])
    image = Image.open(io.BytesIO(animation._repr_png_()))
    assert (image.n_frames - image.default_image, image.info["loop"]) == (6, 0)


def test_every_control_changes_the_image_and_reset_undoes_the_steps(explorer):
    explorer, controls = explorer
    images = [explorer.png]
    for name, value in (("rate", 0.7), ("start", -1.0), ("landscape", "non-convex")):
        controls[name].value = value
        images.append(explorer.png)
    controls["Step"].click()
    assert len({*images, explorer.png}) == 5
    controls["Reset"].click()
    assert explorer.png == images[-1]


def test_suggested_explorer_settings_give_the_described_paths(explorer):
    positions = explorer[0].compute_positions
    assert positions(DescentState(rate=0.5)) == approx([2, 0])
    assert positions(DescentState(rate=1, step_rates=(1,))) == approx([2, -2, 2])
    assert positions(DescentState("non-convex", 0.05, step_rates=(0.05,) * 30))[-1] == approx(
        1.24, abs=0.01
    )
    oscillation = positions(DescentState("non-convex", 0.2, step_rates=(0.2,) * 30))[-2:]
    assert min(oscillation) < -0.5 and -0.35 < max(oscillation) < 0
    decayed_rate_state = DescentState("non-convex", 0.05, step_rates=(0.2,) * 10 + (0.05,) * 10)
    assert positions(decayed_rate_state)[-1] == approx(-0.427, abs=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("landscape", LANDSCAPES)
def test_the_explorer_draws_a_run_that_has_overflowed(explorer, landscape):
    image = explorer[0].render_png(DescentState(landscape, 1.2, step_rates=(1.2,) * 2500))
    assert image.startswith(b"\x89PNG") and image != explorer[0].png


def test_explorer_passes_python_floats_to_descend():
    start_types = set()

    def record_start_type(gradient, start, rate, steps):
        start_types.add(type(start))
        return descend(gradient, start, rate, steps)

    RateExplorer(record_start_type).compute_positions(DescentState(step_rates=(0.1, 0.1)))
    assert start_types == {float}


def test_the_demonstrations_take_one_element_arrays_for_numbers_as_the_checks_do(capsys):
    def wrap_results_in_arrays(answer, first):
        def wrapper(*args):
            result = answer(*args)
            if not isinstance(result, tuple):
                return np.array([result])
            return *result[:first], *(x if x is None else np.ravel(x) for x in result[first:])

        return wrapper

    first_number = {
        "argmin_search": 1,
        "maximise": 1,
        "largest_stable_rate": 0,
        "sweep_rates": 2,
        "backtrack": 1,
    }
    namespace = {"__name__": "__main__"}
    for cell in (cell for cell in LAB.cells if cell.cell_type == "code" and not cell.is_test):
        run_cell(cell.source, namespace)
        if cell.is_answer and (name := cell.grade_id):
            if name in first_number:
                namespace[name] = wrap_results_in_arrays(namespace[name], first_number[name])
            namespace["check"](name, namespace[name])
    output = capsys.readouterr().out
    assert all(text in output for text in ("min -0.77", "0.58359", "0.0125", "w = -0.427"))
