"""Test lab 7's solutions against independent oracles, its quoted numbers, and its plots."""

from dataclasses import replace

import autograd
import numpy as np
import pytest
from autograd.misc import optimizers
from pytest import approx

from autograder.authoring.case_generation import generate_fresh_suite, invoke_on_cases
from autograder.authoring.lab import load_lab
from gdutils.diagnostics.evaluation import evaluate_invocation
from gdutils.explorers.momentum import OPTIMISER_STYLES, VALLEYS, ComparisonState, OptimiserRace
from gdutils.plots import momentum as plots
from gdutils.rules.momentum import compute_relative_costs
from gdutils.standins.momentum import RAVINE, ROSENBROCK, TILTED_RAVINE, Valley, hidden_valley

LAB = load_lab("07_momentum")
compute_condition_number = LAB.evaluate_answer("condition_number")
momentum = LAB.evaluate_answer("momentum_descent")
nesterov = LAB.evaluate_answer("nesterov_descent")
rmsprop = LAB.evaluate_answer("rmsprop_descent")
adam = LAB.evaluate_answer("adam_descent")
cosine = LAB.evaluate_answer("cosine_schedule")
scheduled = LAB.evaluate_answer("scheduled_descent")
challenge = LAB.evaluate_answer("beat_the_budget")
RAVINE_START = np.array(RAVINE.start)


def create_spiral_path(n):
    angles = np.linspace(0, 30, n)
    return np.column_stack([-8 * np.cos(angles), np.sin(angles)]) * np.exp(-angles / 5)[:, None]


def make_gradient_calling_solver(n):
    """A solver that asks for n gradients, at no cost of its own."""
    return lambda gradient, start, *_: [gradient(start) for _ in range(n)][-1]


FIGURES = {
    "plt_valleys": lambda n: plots.plt_valleys(
        dict.fromkeys("ab", (RAVINE, create_spiral_path(n)))
    ),
    "plt_race": lambda n: plots.plt_race(
        RAVINE, {"a": create_spiral_path(n), "b": -create_spiral_path(n)}
    ),
    "plt_schedules": lambda n: plots.plt_schedules(
        RAVINE, {"a": (np.ones(n), create_spiral_path(n))}
    ),
    "plt_budget": lambda n: plots.plt_budget(make_gradient_calling_solver(n), 1, 100, n),
}
EXPLORERS = {"OptimiserRace": lambda: OptimiserRace(momentum, nesterov, rmsprop, adam)}


@pytest.fixture(scope="module")
def race():
    return EXPLORERS["OptimiserRace"]()


def find_convergence_step(relative_costs):
    """The step from which the cost stays below a millionth of the first."""
    return np.flatnonzero(~(relative_costs <= 1e-6 * relative_costs[0]))[-1] + 1


def count_steps_to_converge(optimiser, valley, *settings):
    path = optimiser(valley.gradient, np.array(valley.start), *settings)
    return find_convergence_step(valley.cost(np.transpose(path)))


@pytest.mark.parametrize("valley", VALLEYS.values())
def test_a_valleys_gradient_and_hessian_agree_with_autograd(valley):
    start, minimum = np.array(valley.start), np.array(valley.minimum, dtype=float)
    assert valley.gradient(start) == approx(autograd.grad(valley.cost)(start))
    assert valley.hessian == approx(autograd.hessian(valley.cost)(minimum))
    assert valley.cost(minimum) == 0
    assert compute_condition_number(valley.hessian) == approx(np.linalg.cond(valley.hessian))


def test_momentum_and_adam_agree_with_autograds_optimisers():
    start, slopes = np.array(ROSENBROCK.start), lambda w, _: ROSENBROCK.gradient(w)
    expected = optimizers.sgd(slopes, start, num_iters=40, step_size=0.001 / (1 - 0.9), mass=0.9)
    assert momentum(ROSENBROCK.gradient, start, 0.001, 0.9, 40)[-1] == approx(expected)
    expected = optimizers.adam(slopes, start, num_iters=40, step_size=0.1, b1=0.8, b2=0.95, eps=0.1)
    assert adam(ROSENBROCK.gradient, start, 0.1, 0.8, 0.95, 0.1, 40)[-1] == approx(expected)


def test_nesterov_rmsprop_and_the_schedule_agree_with_closed_forms():
    contraction = 1 - 0.03 * 7
    step = np.array([[contraction, 0.8 * contraction], [contraction - 1, 0.8 * contraction]])
    expected = np.linalg.matrix_power(step, 9) @ [2, 0]
    assert nesterov(lambda w: 7 * w, np.array([2.0]), 0.03, 0.8, 9)[-1] == approx(expected[:1])
    moves = np.diff(rmsprop(lambda w: np.array([-4.0]), np.zeros(1), 0.1, 0.75, 0.5, 6), axis=0)
    assert moves.ravel() == approx(0.4 / (4 * np.sqrt(1 - 0.75 ** np.arange(1, 7)) + 0.5))
    rates = cosine(0.5, 0.1, 6)
    assert rates == approx(0.1 + 0.4 * np.hanning(11)[5:])
    assert scheduled(lambda w: w, np.array([8.0]), rates)[-1] == approx([8 * np.prod(1 - rates)])


def test_quoted_step_counts_are_correct():
    counts = [
        count_steps_to_converge(momentum, RAVINE, 0.01, beta, 700) for beta in (0, 0.81, 0.97)
    ]
    assert counts == [641, 83, 450]
    for valley, adam_step_count in ((RAVINE, 130), (TILTED_RAVINE, 190)):
        assert count_steps_to_converge(momentum, valley, 0.01, 0.9, 250) == 129
        assert count_steps_to_converge(adam, valley, 0.3, 0.9, 0.999, 1e-8, 250) == approx(
            adam_step_count, abs=5
        )
    assert compute_condition_number(ROSENBROCK.hessian) == approx(2500, rel=0.01)
    assert find_convergence_step(
        plots.plt_budget(challenge, 0.5, 450, 450).lines[1].get_ydata()
    ) == approx(250, abs=5)


def test_cosine_schedule_ends_well_below_both_constant_rates():
    mild_valley = Valley(1, 10)
    high, low, scheduled_cost = (
        mild_valley.cost(
            np.transpose(scheduled(mild_valley.noisy_gradient(1, 0), RAVINE_START, rates)[-50:])
        ).mean()
        for rates in (np.full(500, 0.15), np.full(500, 0.002), cosine(0.15, 0.002, 500))
    )
    assert 10 * scheduled_cost < high < low / 10


@pytest.mark.parametrize(
    "runner, safe, unsafe",
    [("Nesterov", 1.35, 1.4), ("plain", 1.95, 2.05), ("momentum", 3.65, 3.75)],
)
def test_each_optimiser_diverges_at_its_quoted_rate(race, runner, safe, unsafe):
    final_costs = [
        race.compute_traces(ComparisonState(rate=r))[list(OPTIMISER_STYLES).index(runner)][2][-1]
        for r in (safe, unsafe)
    ]
    assert final_costs[0] < 1 < final_costs[1]


@pytest.mark.parametrize(
    "winner, state",
    [
        ("momentum", ComparisonState(rate=3, beta=0.7)),
        ("Nesterov", ComparisonState(rate=1.2, adaptive_rate=0.1)),
        ("Adam", ComparisonState(rate=0.3)),
    ],
)
def test_three_optimisers_can_each_converge_first(race, winner, state):
    convergence_steps = [
        find_convergence_step(relative_costs) if relative_costs[-1] < 1e-6 else np.inf
        for *_, relative_costs in race.compute_traces(state)
    ]
    assert list(OPTIMISER_STYLES)[np.argmin(convergence_steps)] == winner


def test_best_beta_on_rosenbrock_is_about_0_95(race):
    final_costs = {
        b: race.compute_traces(ComparisonState("Rosenbrock", beta=b))[2][2][-1]
        for b in (0.8, 0.9, 0.95, 0.99)
    }
    assert min(final_costs, key=final_costs.get) == 0.95


def test_every_control_changes_the_image(race):
    for control, value in zip(
        race.create_widget().children[0].children, ("Rosenbrock", 40, 0.5, 4.0, 1.0), strict=True
    ):
        before = race.png
        control.value = value
        assert race.png != before
    assert race.state == ComparisonState(
        "Rosenbrock", rate=4.0, adaptive_rate=1.0, beta=0.5, step=40
    )


def test_a_hidden_valley_has_the_stated_curvatures_and_its_cost_is_recovered():
    start = np.array([1.0, -2.0, 0.5])
    gradient = hidden_valley(3, start, 2, 200)
    hessian = np.array([gradient(move) - gradient(np.zeros(3)) for move in np.eye(3)])
    assert np.linalg.eigvalsh(hessian) == approx([2, 20, 200])
    minimum = start - np.linalg.solve(hessian, gradient(start))
    points = [start, (start + minimum) / 2, minimum]
    assert compute_relative_costs(gradient, start, points) == approx([1, 0.25, 0])


def test_the_challenge_is_equally_hard_on_every_draw():
    relative_costs = []
    for seed, flattest, start in ((1, 0.002, np.ones(3)), (2, 300, np.arange(3.0))):
        gradient = hidden_valley(seed, start, flattest, 144 * flattest)
        end = challenge(gradient, start, flattest, 144 * flattest, 60)
        relative_costs.append(compute_relative_costs(gradient, start, end))
    assert relative_costs[0] == approx(relative_costs[1])


@pytest.mark.parametrize(
    "answer, cause",
    [
        (lambda g, start, *_: start, "never moves"),
        (lambda g, start, *_: [start, start], "path returned"),
        (lambda g, start, *_: start * np.nan, "diverges"),
        (lambda g, start, *_: 0.0, "wrong shape"),
        (lambda g, start, low, high, budget: challenge(g, start, low, high, 9), "target missed"),
        (lambda g, start, low, high, n: challenge(g, start, low, high, 2 * n), "over budget"),
    ],
)
def test_the_challenge_says_why_an_answer_fails(answer, cause):
    exercise = generate_fresh_suite(LAB, "beat_the_budget", "a secret")
    # These lambdas skip arguments, which the judge would remark on first.
    attempt = replace(invoke_on_cases(exercise, answer), unused_arguments=[])
    assert evaluate_invocation(exercise, attempt).cause.name == cause


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", [[[1, 1], [1e140, -1e200], [np.inf, 0], [np.nan, 1]], [[0, 0]]])
def test_plots_handle_overflow_and_a_single_point(path):
    for plot in (
        plots.plt_valleys({"run": (ROSENBROCK, path)}),
        plots.plt_race(ROSENBROCK, {"run": path}),
        plots.plt_schedules(RAVINE, {"run": (np.ravel(path), path)}),
        plots.plt_budget(lambda *_: np.resize(path[::-1], 4), 1, 100, 10),
    ):
        plot.figure.canvas.draw()
        for ax in plot.figure.axes:
            assert np.isfinite(ax.axis()).all()
            assert ax.get_xlabel() and ax.get_ylabel()
