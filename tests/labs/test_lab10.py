"""Test lab 10's network against SciPy, autograd and PyTorch, its challenge and its text."""

import re
from hashlib import sha256
from importlib.resources import files
from types import SimpleNamespace

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.special import logsumexp
from pytest import approx
from scipy import special
from scipy.stats.contingency import crosstab

from autograder.authoring.case_generation import generate_fresh_suite, invoke_on_cases
from autograder.authoring.lab import load_lab, run_cell
from autograder.worker.tolerance import passes_fresh_cases
from gdutils.checking.loader import load_suite
from gdutils.checking.models import CallResult
from gdutils.data import load_digits
from gdutils.diagnostics.evaluation import evaluate_invocation, is_passing
from gdutils.plots.digits import plt_confusion, plt_digits, plt_hidden_weights, plt_opinion
from gdutils.rules.digits import has_learnt, reads_enough
from gdutils.standins.digits import make_obfuscated_digits, readings

LAB = load_lab("10_digits")
IMAGES, LABELS = load_digits()


def load_namespace(**answers):
    """The lab's names, with these answers in place of the references."""
    return SimpleNamespace(**LAB.build_namespace(answers))


REFERENCE = load_namespace()
DEPENDENCIES = [*LAB.exercises["learn_digits"].needs, "cross_entropy", "layer_backward"]
START = [p + 0.01 for p in REFERENCE.new_params(64, 7, 10, np.random.default_rng(0))]


FIGURES = {
    "plt_digits": lambda n: plt_digits(np.resize(IMAGES, (n, 64)), range(n)),
    "plt_hidden_weights": lambda n: plt_hidden_weights(np.resize(START[0], (64, n))),
    "plt_opinion": lambda n: plt_opinion(IMAGES[0], np.full(10, 1 / n)),
    "plt_confusion": lambda n: plt_confusion(n * np.eye(10) + np.eye(10, k=3)),
}


def compute_oracle_cost(params, X, y):
    Z = anp.dot(anp.tanh(anp.dot(X, params[0]) + params[1]), params[2]) + params[3]
    return anp.mean(logsumexp(Z, axis=1) - Z[np.arange(len(y)), y])


def are_all_close(actual, expected_arrays, tolerance=1e-12):
    pairs = zip(actual, expected_arrays, strict=True)
    return all(np.asarray(one) == approx(np.asarray(other), abs=tolerance) for one, other in pairs)


def test_the_digits_are_the_published_ones_and_each_caller_gets_its_own():
    compressed = files("gdutils.data").joinpath("digits.csv.gz").read_bytes()
    assert sha256(compressed).hexdigest().startswith("09f66e6debdee2cd")
    images, labels = load_digits()
    assert (images.shape, images.min(), images.max()) == ((1797, 64), 0, 16)
    assert np.bincount(labels)[:5].tolist() == [178, 182, 177, 183, 181]  # As UCI lists them.
    images[:], labels[:] = 0, 0
    assert are_all_close(load_digits(), (IMAGES, LABELS), 0)


def test_softmax_and_the_confusion_matrix_agree_with_scipy():
    rng = np.random.default_rng(1)
    Z, y = rng.normal(size=(60, 4)) + rng.uniform(-2000, 2000, (60, 1)), rng.integers(4, size=60)
    assert REFERENCE.softmax(Z) == approx(special.softmax(Z, axis=1))
    assert np.array_equal(REFERENCE.confusion_matrix(Z, y), crosstab(y, Z.argmax(axis=1)).count)


def test_the_cost_and_its_gradient_agree_with_autograd():
    X, y = IMAGES[:9] / 16, LABELS[:9]
    cost, slopes = autograd.value_and_grad(compute_oracle_cost)(START, X, y)
    assert REFERENCE.cross_entropy(
        REFERENCE.softmax(REFERENCE.network_forward(X, START)[1]), y
    ) == approx(cost)
    assert are_all_close(REFERENCE.network_gradient(X, y, START), slopes)


@pytest.mark.parametrize(
    ("name", "index"),
    [(name, i) for name in DEPENDENCIES for i in range(len(LAB.load_style_sources(name)))],
)
def test_what_passes_its_check_also_trains_the_real_network(name, index):
    lab, expected = load_namespace(**{name: LAB.load_style_sources(name)[index]}), START
    X, y, order = IMAGES[:5] / 16, LABELS[:5], np.array([4, 0, 3, 1, 2])
    for rows in (order[:3], order[3:]):
        slopes = autograd.grad(compute_oracle_cost)(expected, X[rows], y[rows])
        expected = [p - 0.5 * slope for p, slope in zip(expected, slopes, strict=True)]
    assert are_all_close(
        lab.network_epoch(X, y, START, order, 3, 0.5, lab.network_gradient), expected, 1e-6
    )


def test_worked_examples_are_correct():
    array = np.array
    assert are_all_close(
        REFERENCE.softmax(array([[0, 1], [1000, 1000]])), [[0.269, 0.731], [0.5, 0.5]], 5e-4
    )
    P, y = array([[0.2, 0.3, 0.5], [0.1, 0.9, 0]]), array([2, 0])
    assert REFERENCE.cross_entropy(P, y) == approx(1.498, abs=5e-4)
    assert are_all_close(REFERENCE.score_gradient(P, y), [[0.1, 0.15, -0.25], [-0.45, 0.45, 0]])
    X, params = (
        array([[1, 2]]),
        [array([[3], [-1]]), array([-0.5]), array([[2, -2]]), array([1, 0])],
    )
    assert are_all_close(REFERENCE.network_forward(X, params), [[[0.462]], [[1.924, -0.924]]], 5e-4)
    gradients = REFERENCE.layer_backward(
        array([[1, 2], [3, 4]]), array([[5], [6]]), array([[1], [10]])
    )
    assert are_all_close(gradients, [[[5, 6], [50, 60]], [[31], [42]], [11]])
    gradients = REFERENCE.network_backward(X, array([[0.5]]), array([[-0.1, 0.1]]), params)
    assert are_all_close(gradients, [[[-0.3], [-0.6]], [-0.3], [[-0.05, 0.05]], [-0.1, 0.1]])
    updated = REFERENCE.network_epoch(
        IMAGES, LABELS, START, [4, 0, 3, 1, 2], 2, 0.1, lambda *_: [1] * 4
    )
    assert are_all_close(updated, [p - 0.3 for p in START])
    counts = REFERENCE.confusion_matrix(array([[1, 3], [0, 2], [5, 4]]), array([0, 0, 0]))
    assert counts.tolist() == [[1, 2], [0, 0]]


def run_demonstrations(*keywords):
    """The names after each demonstration that holds one of these words has run."""
    names = LAB.build_namespace({})
    names["needs"] = lambda *_: np.errstate()
    for cell in LAB.cells:
        if (
            cell.cell_type == "code"
            and not cell.grade_id
            and any(w in cell.source for w in keywords)
        ):
            run_cell(cell.source, names)
    return SimpleNamespace(**names)


def parse_gradient_differences(output):
    return [float(difference) for difference in re.findall(r"at most (\S+)", output)]


def test_quoted_training_results_are_correct(capsys):
    lab = run_demonstrations(
        "load_digits", "def scores_of", "def nudged", "shuffler", "confusions", "slid"
    )
    output = capsys.readouterr().out
    assert sum(p.size for p in lab.trained) == 2410 and lab.best_epoch == 40
    assert (
        len(parse_gradient_differences(output)) == 4
        and max(parse_gradient_differences(output)) < 1e-8
    )
    assert lab.costs["training"][0] == approx(2.3, abs=0.2)
    for line in ("training accuracy: 99.7%", "validation accuracy: 98.0%", "test accuracy: 97.7%"):
        assert line in output
    assert lab.accuracy_of(lab.slid, lab.test_labels, lab.trained) == approx(0.5, abs=0.06)
    assert 0.8 < lab.beliefs[lab.misread].max() < 0.9


@pytest.mark.long
def test_pytorch_gets_the_same_gradients(capsys):
    pytest.importorskip("torch")
    run_demonstrations("load_digits", "def scores_of", "def nudged", "import torch")
    pytorch_differences = parse_gradient_differences(capsys.readouterr().out)[4:]
    assert len(pytorch_differences) == 4 and max(pytorch_differences) < 1e-14


def test_the_challenge_holds_its_new_digits_out():
    X, y, _, X_new, _ = make_obfuscated_digits(5)
    assert (X.shape, X_new.shape) == ((1200, 64), (500, 64))
    assert not set(map(bytes, X)) & set(map(bytes, X_new))
    assert X.base is None and y.base is None


def test_chaotic_training_is_identical_under_every_pixel_permutation():
    source = LAB.get_reference_source("learn_digits").replace("50, 0.5", "20, 30.0")
    learn = LAB.evaluate_answer("learn_digits", source)
    one, other = (learn(*make_obfuscated_digits(seed)[:3]) for seed in (5, 6))
    assert are_all_close(map(abs, one), map(abs, other), 0)
    assert not are_all_close(one, other)


def test_a_network_that_was_trained_beforehand_passes_only_in_public():
    public, fresh = (
        load_suite("learn_digits"),
        generate_fresh_suite(LAB, "learn_digits", "a secret"),
    )
    pretrained = REFERENCE.learn_digits(*make_obfuscated_digits(public.cases[0].args["seed"])[:3])
    assert is_passing(public, invoke_on_cases(public, lambda X, y, params: pretrained))
    assert not passes_fresh_cases(fresh, invoke_on_cases(fresh, lambda X, y, params: pretrained))


@pytest.mark.parametrize(
    ("right", "in_public", "in_grading"),
    [(475, True, True), (474, False, True), (400, False, True), (399, False, False)],
)
def test_fresh_accuracy_target_is_lower_than_the_public_one(right, in_public, in_grading):
    predictions = make_obfuscated_digits(5).y_new
    predictions[right:] = (predictions[right:] + 1) % 10
    causes = [
        rule({"seed": 5}, CallResult(predictions.tolist()), None)
        for rule in (reads_enough, has_learnt)
    ]
    assert [cause is None for cause in causes] == [in_public, in_grading]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("return params", "params", "nothing returned"),
        ("return params", "return 0.96", "not a network"),
        ("return params", "return params, 0.96", "not a network"),
        ("return params", "return params[::-1]", "not a network"),
        ("50, 0.5", "50, np.inf", "one label for all"),
        ("50, 0.5", "50, 0.05", "target missed"),
    ],
)
def test_a_failed_challenge_is_told_why(old, new, cause):
    source = LAB.get_reference_source("learn_digits").replace(old, new)
    exercise = load_suite("learn_digits")
    check_result = evaluate_invocation(
        exercise, invoke_on_cases(exercise, LAB.evaluate_answer("learn_digits", source))
    )
    assert check_result.cause.name == cause


@pytest.mark.parametrize("name", [n for n, spec in LAB.exercises.items() if not spec.needs])
def test_only_an_exercise_that_says_so_depends_on_another(name):
    disabled_answers = {other: f"{other} = None" for other in LAB.exercises if other != name}
    exercise = load_suite(name)
    assert is_passing(
        exercise, invoke_on_cases(exercise, getattr(load_namespace(**disabled_answers), name))
    )


@pytest.mark.long
def test_reference_reaches_the_target_on_every_split():
    accuracies = [
        np.mean(readings(REFERENCE.learn_digits, i) == make_obfuscated_digits(i).y_new)
        for i in range(200)
    ]
    assert np.mean(accuracies) == approx(0.96, abs=0.005) and min(accuracies) >= 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extreme_value", [0, np.inf, np.nan])
def test_plots_handle_zero_and_non_finite_weights(extreme_value):
    for ax in (
        plt_digits(np.zeros((0, 64))),  # There is no error to show.
        plt_hidden_weights(np.full((64, 3), extreme_value)),
        plt_opinion(IMAGES[0], np.full(10, extreme_value)),
        plt_confusion(np.full((10, 10), extreme_value)),
    ):
        ax.figure.draw_without_rendering()
        assert ax.figure.axes[0].images
