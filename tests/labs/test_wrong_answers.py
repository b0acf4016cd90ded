"""Plausible wrong answers that only an edge case exposes, as edits of the reference solutions."""
# ruff: noqa: E501

import re

import pytest

from autograder.authoring.case_generation import invoke_on_cases
from autograder.authoring.lab import load_lab
from autograder.utils.paths import list_shipped_labs
from gdutils.checking.loader import load_suite
from gdutils.diagnostics.evaluation import evaluate_invocation, is_passing

BATCH_LOOP = (
    "start in range(0, len(order), batch_size):\n        rows = order[start : start + batch_size]"
)
EVEN_BATCHES = "rows in np.array_split(order, int(np.ceil(len(order) / batch_size))):"
OPPOSITE_MOVES = "moves[-1] * moves[-2] < 0"


def insert_break(line, condition):
    return line, f"{line}\n        if {condition}: break"


# The exercise, what is wrong, the reference's code and its replacement.
WRONG_ANSWERS = [
    ("hot_and_cold_step", "up wins a tie with staying", "error < lowest", "error < lowest or error == lowest < error_at(weight - step) and candidate > weight"),
    ("hot_and_cold_step", "down wins a tie with staying", "error < lowest", "error < lowest or error == lowest < error_at(weight + step)"),
    ("hot_and_cold_step", "down only if up is worse", "error < lowest", "error < lowest and error_at(weight + step) != error_at(weight)"),
    ("hot_and_cold_search", "tolerance", "new_weight == weight", "abs(new_weight - weight) < 1e-3"),
    ("learn_weight", "stops at the goal", *insert_break("derivative = 2 * delta * x", "delta == 0")),
    ("learn_weight", "size of the weight", "delta = weight * x", "delta = abs(weight) * x"),
    ("learn_weight", "size of the goal", "x - goal", "x - abs(goal)"),
    ("gradient_descent", "stops when level", *insert_break("gradient_function(x, y, w, b)", "abs(dj_dw) + abs(dj_db) < 1e-6")),
    ("gradient_descent", "stops when the cost rises", *insert_break("p_history.append([w, b])", "J_history[-1] > J_history[0]")),
    ("descend_until_flat", "sum of slopes", "abs(dj_dw) < tolerance and abs(dj_db) < tolerance", "abs(dj_dw + dj_db) < tolerance"),
    ("argmin_search", "sorted", "in candidates", "in sorted(candidates)"),
    ("descend", "stops when level", "        w = w -", "        if np.all(np.abs(gradient(w)) < 1e-8): break\n        w = w -"),
    ("classify_run", "a first move of 0", "if last > 1.1 * first", "if first and last > 1.1 * first"),
    ("classify_run", "first two moves", OPPOSITE_MOVES, "moves[0] * moves[1] < 0"),
    ("largest_stable_rate", "diagonal", "np.linalg.eigvalsh(H)", "np.diag(H)"),
    ("largest_stable_rate", "first eigenvalue", "np.linalg.eigvalsh(H)", "np.linalg.eigvals(H)[:1]"),
    ("sweep_rates", "last finite", "cost < best_cost", "np.isfinite(cost)"),
    ("sweep_rates", "small sentinel", "None, np.inf", "None, 1e6"),
    ("backtrack", "bounded loop", "while True", "for _ in range(20)"),
    ("standardize", "threshold of 1e-6", "1e-9", "1e-6"),
    ("standardize", "size of the mean", "X.mean(axis=0)", "np.abs(X.mean(axis=0))"),
    ("standardize_new", "threshold of 1e-6", "1e-9", "1e-6"),
    ("standardize_new", "threshold of 1e-12", "1e-9", "1e-12"),
    ("make_batches", "even batches", "[order[start : start + batch_size] for start in starts]", "np.array_split(order, len(starts))"),
    ("run_epoch", "sorted batches", "in batches", "in sorted(batches, key=len, reverse=True)"),
    ("sigmoid", "clipped", "-z", "-np.clip(z, -10, 10)"),
    ("logistic_cost", "clipped", "X @ w + b", "np.clip(X @ w + b, -709, 709)"),
    ("symbolic_gradient", "whole numbers", "point, strict", "map(int, point), strict"),
    ("condition_number", "unsorted", "eigvalsh(hessian)", "eigvals(hessian).real[::-1]"),
    ("condition_number", "sizes of entries", "eigvalsh(hessian)", "eigvalsh(np.abs(hessian))"),
    ("momentum_descent", "stops when level", *insert_break("g = gradient(w)", "not np.any(g)")),
    ("nesterov_descent", "stops when level", *insert_break("g = gradient(w + beta * v)", "not np.any(g)")),
    ("scheduled_descent", "sorted", "in rates", "in sorted(rates, reverse=True)"),
    ("scheduled_descent", "skips a rate of 0", "in rates", "in rates[rates > 0]"),
    ("record_operation", "slopes by division", "[b, a]", "[a * b / a, a * b / b]"),
    ("topological_order", "reversed preorder", "            for source in node.inputs:\n                visit(source)\n            order.append(node)", "            order.insert(0, node)\n            for source in node.inputs:\n                visit(source)"),
    ("backward_pass", "first slope of a repeated input", "+= slope", "+= node.slopes[node.inputs.index(source)]"),
    ("learning_curve", "sorted sizes", "in sizes", "in sorted(sizes)"),
    ("stop_early", "minimum improvement", "error < lowest", "error < lowest - 1e-4"),
    ("stop_early", "a record of 0", "error < lowest", "not lowest or error < lowest"),
    ("stop_early", "size of the error", "error < lowest", "abs(error) < abs(lowest)"),
    ("choose_setting", "a setting of 0", "if error < val_error", "if val_error == np.inf or not best or error < val_error"),
    ("split_by_group", "threshold", "np.isin(groups, held_out)", "groups >= min(held_out)"),
    ("network_epoch", "even batches", BATCH_LOOP, EVEN_BATCHES),
    ("confusion_matrix", "positive scores", "Z.argmax", "np.maximum(Z, 0).argmax"),
    ("confusion_matrix", "largest label", "Z.shape[1]", "y.max() + 1"),
    ("softmax", "clipped", "Z - Z.max(axis=1, keepdims=True)", "np.clip(Z - Z.mean(axis=1, keepdims=True), -700, 700)"),
]  # fmt: skip


def invoke_edited_reference(name, old, new):
    suite = load_suite(name)
    lab = load_lab(suite.lab)
    reference = lab.get_reference_source(name)
    assert reference.count(old) == 1
    return suite, invoke_on_cases(suite, lab.evaluate_answer(name, reference.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [pytest.param(name, *edit, id=f"{name}: {fault}") for name, fault, *edit in WRONG_ANSWERS],
)
def test_wrong_answer_fails_the_public_cases(name, old, new):
    suite, attempt = invoke_edited_reference(name, old, new)
    assert not {outcome.error for outcome in attempt.call_results} & {"NameError", "AttributeError"}
    assert not is_passing(suite, attempt)


def test_even_batches_are_named_as_the_cause():
    cause = evaluate_invocation(
        *invoke_edited_reference("network_epoch", BATCH_LOOP, EVEN_BATCHES)
    ).cause
    assert cause and cause.name == "rows spread evenly" and "array_split" in cause.advice


@pytest.mark.parametrize("lab_name", list_shipped_labs())
def test_mutation_is_forbidden_exactly_where_the_lab_says_so(lab_name):
    lab = load_lab(lab_name)
    prose = " ".join(" ".join(cell.source for cell in lab.cells).split())
    states_rule = bool(re.search("leave the arrays that (they|you) are given", prose))
    for name in lab.exercises:
        suite = load_suite(name)
        arguments = [value for case in suite.cases for value in case.args.values()]
        takes_array = any(isinstance(value, dict) and "$array" in value for value in arguments)
        assert suite.forbid_mutation == (states_rule and takes_array), name
