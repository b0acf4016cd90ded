"""The shipped concept generators have correct keys that cannot be guessed from the options.

Each solver sees only a question's text, as a student does, and finds the answer by another route
than the generator: by simulation, a fit, a numerical slope or the real library.
"""

import re
from ast import literal_eval
from fractions import Fraction
from functools import cache
from itertools import count, product

import autograd
import numpy as np
import pytest
import sympy
from support.guessing import NUMBER, measure_strategies

from autograder.markup import render_markdown
from autograder.quiz.concepts import derive_seed, draw_question, load_generators
from autograder.utils.paths import SPECS_DIRECTORY

LAB_DIRECTORIES = sorted(SPECS_DIRECTORY.glob("[0-9]*"))
GENERATORS = {
    generator.name: generator
    for directory in LAB_DIRECTORIES
    for generator in load_generators(directory)
}
SOLVERS = {}


@cache
def draw_sample(name, index):
    return draw_question(GENERATORS[name], derive_seed("test", name, index))


def register_solver(function):
    SOLVERS[function.__name__.removeprefix("solve_")] = function
    return function


def parse_numbers(text, after=""):
    return [float(number) for number in re.findall(NUMBER, text[text.index(after) :])]


def parse_lists(text):
    return [np.array(literal_eval(items)) for items in re.findall(r"\[[-\d., ]+\]", text)]


def parse_code(text):
    return re.findall(r"`([^`]+)`", text)


def measure_slope(function, x):
    return (function(x + 1e-4) - function(x - 1e-4)) / 2e-4


def find_argmin(function):
    grid = np.arange(-5000, 5001) / 100
    return grid[np.argmin(function(grid))]


def compute_softmax(scores):
    exponentials = np.exp(scores - np.max(scores))
    return exponentials / exponentials.sum()


def compute_cross_entropy(score, target):
    return np.logaddexp(0, score) - target * score


@register_solver
def solve_choose_weight_direction(text):
    weight, x, goal = parse_numbers(text)
    level = "high" if weight * x > goal else "low"
    return f"too {level}, and the weight must {'rise' if goal / x > weight else 'fall'}"


@register_solver
def solve_compare_error_measures(text):
    norms = [[np.linalg.norm(misses, order) for misses in parse_lists(text)] for order in (1, 2)]
    first, second = (["Kim", "Lee"][index] for index in np.argmin(norms, axis=1))
    return f"prefers {first}, and the squared error prefers {second}"


@register_solver
def solve_locate_search_end(text):
    best, weight, step = parse_numbers(text)
    for _ in range(20):
        weight = min(weight, weight - step, weight + step, key=lambda w: (w - best) ** 2)
    return weight


@register_solver
def solve_measure_sensitivity(text):
    numbers = parse_numbers(text)
    return np.polyfit(numbers[:2], numbers[2:], 1)[0]


@register_solver
def solve_update_one_weight(text):
    w, x, goal, alpha = parse_numbers(text, "With")
    return w - alpha * measure_slope(lambda w: (w * x - goal) ** 2, w)


@register_solver
def solve_adapt_alpha_to_input(text):
    x = parse_numbers(text)[-1]
    return (1 / x) / -measure_slope(lambda w: (w * x - 1) ** 2, 0)


@register_solver
def solve_take_one_step(text):
    w, slope, alpha = parse_numbers(text)
    return w - alpha * slope


@register_solver
def solve_scale_errors(text):
    cost, factor = parse_numbers(text)[-2:]
    return np.mean((np.full(3, np.sqrt(2 * cost)) * factor) ** 2) / 2


@register_solver
def solve_merge_data_sets(text):
    numbers = np.array(parse_numbers(text))
    return np.mean(np.repeat(np.sqrt(2 * numbers[::2]), numbers[1::2].astype(int)) ** 2) / 2


@register_solver
def solve_choose_parameter_directions(text):
    numbers = np.array(parse_numbers(text))
    slopes = autograd.grad(lambda p: sum((p[0] * numbers[1::2] + p[1] + numbers[::2]) ** 2))
    return "$w$ {} and $b$ {}".format(*np.where(slopes(np.zeros(2)) < 0, "rises", "falls"))


@register_solver
def solve_find_best_bias(text):
    bias, *errors = parse_numbers(text)
    return find_argmin(lambda b: sum((error + b - bias) ** 2 for error in errors))


@register_solver
def solve_transform_data(text):
    w, b, k = parse_numbers(text)
    data = {"x": np.arange(3.0), "y": w * np.arange(3.0) + b}
    name = re.search(r"every \$(.)", text)[1]
    data[name] = data[name] + k if "added" in text else data[name] * k
    return np.polyfit(data["x"], data["y"], 1)


@register_solver
def solve_classify_learning_rate(text):
    curvature, start, rate = parse_numbers(text, "slope")
    ratio = round((start - rate * curvature * start) / start, 9)
    if abs(ratio) >= 1:
        return "same two points" if ratio == -1 else "further"
    return "one side" if ratio > 0 else "changing sides"


@register_solver
def solve_find_stability_boundary(text):
    rates = np.arange(1, 2000) / 1000
    factors = abs(1 - np.outer(rates, parse_numbers(text))).max(axis=1)
    return rates[factors <= 1 + 1e-9].max()


@register_solver
def solve_transform_cost(text):
    minimum, argmin, _ = parse_numbers(text)
    formula = re.sub(r"(\d) (?=[fw])", r"\1*", re.search(r"g\(w\) = (.*)\$", text)[1])
    cost = eval(f"lambda w: {formula}", {"f": lambda w: (w - argmin) ** 2 + minimum})
    return find_argmin(cost), cost(find_argmin(cost))


@register_solver
def solve_extrapolate_descent(text):
    bottom, start, current = parse_numbers(text)
    rate = (start - current) / (2 * (start - bottom))
    return current - rate * 2 * (current - bottom)


@register_solver
def solve_accept_backtracking_rate(text):
    cost, slope = parse_numbers(text)[:2]
    rates, costs = parse_lists(text)
    return rates[costs <= cost - rates * slope**2 / 2][0]


@register_solver
def solve_find_reached_minimum(text):
    critical_points, w = np.concatenate(parse_lists(text)), parse_numbers(text)[-1]
    for _ in range(30):
        w -= np.sign(np.prod(w - critical_points))
    return w


@register_solver
def solve_count_training_steps(text):
    sample_count, batch_size, epoch_count = map(int, parse_numbers(text))
    return len(list(product(range(epoch_count), range(0, sample_count, batch_size))))


@register_solver
def solve_standardize_new_input(text):
    mean, spread, _, _, x = parse_numbers(text)
    return np.polyval(np.polyfit([mean - spread, mean + spread], [-1, 1], 1), x)


@register_solver
def solve_change_feature_unit(text):
    weight, slope, factor = parse_numbers(text)
    x = factor if "multiplied" in text else 1 / factor
    new_slope = measure_slope(lambda w: (w * x - (weight - slope)) ** 2 / 2, weight / x)
    return (weight / x, new_slope) if "(weight" in text else (new_slope, weight / x)


@register_solver
def solve_infer_batch_shape(text):
    m, n, _, size = map(int, parse_numbers(text)[:4])
    arrays = {"X": np.ones((m, n)), "y": np.ones(m), "w": np.ones(n), "rows": np.arange(size)}
    return f"`{eval(parse_code(text)[-1], arrays).shape}`"


@register_solver
def solve_infer_batch_slope(text):
    first_size, slope, second_size = parse_numbers(text)
    return np.roots([second_size, first_size * slope])[0]


@register_solver
def solve_interpret_standardized_weight(text):
    mean, spread, weight, increase = parse_numbers(text)
    return np.diff(weight * (np.array([7, 7 + increase]) - mean) / spread)


@register_solver
def solve_estimate_central_slope(text):
    return np.gradient(*parse_lists(text))[1]


@register_solver
def solve_scale_difference_error(text):
    h, error, new_h = parse_numbers(text)
    nudges = np.array([h, new_h])
    left = -nudges if "central" in text else 0
    errors = (np.exp(nudges) - np.exp(left)) / (nudges - left) - 1
    order = round(np.log(errors[1] / errors[0]) / np.log(new_h / h))
    return error * (new_h / h) ** order


@register_solver
def solve_identify_logic_gate(text):
    first, second, bias = parse_numbers(text)[:3]
    table = "".join(str(int(a * first + b * second + bias > 0)) for a in (0, 1) for b in (0, 1))
    return {"0001": "(AND)", "0111": "(OR)", "1110": "(NAND)", "1000": "(NOR)"}[table]


@register_solver
def solve_locate_decision_boundary(text):
    w, b = map(int, parse_numbers(text))
    interval = (w * sympy.Symbol("x", real=True) + b > 0).as_set()
    return f"$x > {interval.start}$" if interval.start.is_finite else f"$x < {interval.end}$"


@register_solver
def solve_count_cost_evaluations(text):
    input_count, step_count, _ = map(int, parse_numbers(text))
    return len(list(product(range(step_count), [*range(input_count), "bias"], "+-")))


@register_solver
def solve_compute_logistic_slope(text):
    x, y, w, p = parse_numbers(text)
    bias = np.log(p / (1 - p)) - w * x
    return measure_slope(lambda w: compute_cross_entropy(w * x + bias, y), w)


@register_solver
def solve_differentiate_branch(text):
    _, body, call = parse_code(text)
    return eval(call, {"grad": autograd.grad, "f": eval(f"lambda x: {body}")})


@register_solver
def solve_differentiate_loop(text):
    _, loop, _, call = parse_code(text)
    namespace = {"grad": autograd.grad}
    exec(f"def f(x):\n {loop}\n return x", namespace)
    return eval(call, namespace)


@register_solver
def solve_select_gradient_argument(text):
    _, body, _, call = parse_code(text)
    return eval(call, {"grad": autograd.grad, "f": eval(f"lambda a, b: {body}")})


@register_solver
def solve_order_substitution(text):
    *_, definition, expression = parse_code(text)
    namespace = {"sp": sympy, "u": sympy.Symbol("u"), "v": sympy.Symbol("v")}
    exec(definition, namespace)
    return float(eval(expression, namespace))


@register_solver
def solve_apply_vjp_rule(text):
    power, x, g = parse_numbers(text)
    return autograd.make_vjp(lambda x: x ** int(power))(x)[0](g)


@register_solver
def solve_estimate_logsumexp_slope(text):
    first, *others = parse_lists(text)[0]
    return measure_slope(lambda x: np.logaddexp.reduce([x, *others]), first)


@register_solver
def solve_transform_condition_number(text):
    flat, _, steep, _, k = parse_numbers(text, "(")
    factors = {"whole": (k, k), "with $v$": (1, k), "with $u$": (k, 1), "replaced": (k * k, 1)}
    factor = next(value for phrase, value in factors.items() if phrase in text)
    return np.linalg.cond(np.diag(np.multiply([flat, steep], factor)))


@register_solver
def solve_find_terminal_velocity(text):
    velocity, slope, alpha, beta = parse_numbers(text)
    for _ in range(300):
        velocity = beta * velocity - alpha * slope
    return velocity


@register_solver
def solve_take_nesterov_step(text):
    w, velocity, beta, alpha = parse_numbers(text, "From")
    return w + beta * velocity - alpha * measure_slope(np.square, w + beta * velocity)


@register_solver
def solve_take_first_rmsprop_step(text):
    beta, alpha, slope = parse_numbers(text, "With")
    return -alpha * slope / np.sqrt((1 - beta) * slope**2)


@register_solver
def solve_scale_step_count(text):
    step_count, steep, flat = parse_numbers(text)
    return step_count * (steep / flat) ** (1 if "Plain descent needs" in text else 0.5)


@register_solver
def solve_correct_average_bias(text):
    _, average, beta, step_count = parse_numbers(text)
    for _ in range(int(step_count)):
        average = beta * average + (1 - beta) * 7
    return average / 7


@register_solver
def solve_multiply_dual_numbers(text):
    a, a_slope, b, b_slope = parse_numbers(text)
    return measure_slope(lambda x: (a + a_slope * x) * (b + b_slope * x + 1), 0)


@register_solver
def solve_accumulate_shared_node(text):
    x, y = parse_numbers(text)
    return measure_slope(lambda x: (x + y) * x, x)


@register_solver
def solve_order_backward_pass(text):
    inputs = {line.split()[0]: line.split()[2::2] for line in parse_code(text) if "=" in line}
    order = []
    while inputs:
        (name,) = set(inputs).difference(*inputs.values())
        order.append(name)
        del inputs[name]
    return ", ".join([*order, "x"])


@register_solver
def solve_trace_stale_gradient(text):
    gradient, alpha, w, *slopes = parse_numbers(text)
    for slope in slopes:
        gradient += slope
        w -= alpha * gradient
    return w


@register_solver
def solve_backpropagate_through_tanh(text):
    x, v, h = parse_numbers(text, "With")
    return measure_slope(lambda w: v * np.tanh(w * x + np.arctanh(h)), 0)


@register_solver
def solve_count_differentiation_passes(text):
    return parse_numbers(text)["backward" in text]


@register_solver
def solve_count_distinct_neurons(text):
    incoming, outgoing = np.reshape(parse_numbers(text), (4, 2)).T
    for _ in range(3):
        hidden = np.tanh(incoming)
        error = hidden @ outgoing - 3
        incoming, outgoing = (
            incoming - 0.1 * error * outgoing * (1 - hidden**2),
            outgoing - 0.1 * error * hidden,
        )
    return len(set(incoming.round(12)))


@register_solver
def solve_diagnose_errors(text):
    noise, training_error, validation_error = parse_numbers(text)
    if validation_error > 2 * noise:
        return "underfits" if training_error > 2 * noise else "overfits"
    return "leaked" if validation_error < noise / 2 else "as good as"


@register_solver
def solve_report_honest_error(text):
    _, validation_errors, test_errors = parse_lists(text)
    return test_errors[validation_errors.argmin()]


@register_solver
def solve_take_penalized_step(text):
    penalty, w, slope, alpha = parse_numbers(text, ", with")
    return w - alpha * measure_slope(lambda w: slope * w + penalty / 2 * w**2, w)


@register_solver
def solve_select_early_stopping_model(text):
    errors, limit = parse_lists(text)[0], int(parse_numbers(text)[-1])
    end = next(end for end in count(limit + 1) if errors[:end].argmin() < end - limit)
    return errors[:end].argmin() + 1


@register_solver
def solve_count_leaked_rows(text):
    training, validation = parse_lists(text)
    return np.isin(validation, training, invert=True).sum()


@register_solver
def solve_predict_with_large_penalty(text):
    targets, sizes = parse_lists(text)
    matrix = np.column_stack([[*sizes, 1e6], [1, 1, 1, 0]])
    return np.polyval(
        np.linalg.lstsq(matrix, [*targets, 0], rcond=None)[0], parse_numbers(text)[-1]
    )


@register_solver
def solve_transform_softmax_scores(text):
    scores = np.array([np.log(parse_numbers(text)[0]), 0])
    if "added" in text:
        scores += np.log(parse_numbers(text)[-1]) * np.array([1, "both" in text])
    else:
        scores *= 2 if "doubled" in text else -1
    return str(Fraction(compute_softmax(scores)[0]).limit_denominator(100))


@register_solver
def solve_compute_score_slope(text):
    batch_size, label, *_, index = map(int, parse_numbers(text))
    scores, direction = np.log(parse_lists(text)[0]), np.eye(3)[index]
    slope = measure_slope(lambda h: -np.log(compute_softmax(scores + h * direction)[label]), 0)
    return slope / batch_size


@register_solver
def solve_infer_gradient_shape(text):
    m, n, hidden_count, k = map(int, parse_numbers(text, "one row")[:4])
    arrays = {"W1": np.ones((n, hidden_count)), "W2": np.ones((hidden_count, k))}
    arrays["H"] = np.ones((m, n)) @ arrays["W1"]
    arrays["Z"] = arrays["H"] @ arrays["W2"]
    return arrays[parse_code(text)[-1]].shape


@register_solver
def solve_count_added_parameters(text):
    n, hidden_count, k, added_count = parse_numbers(text)
    sizes = np.array([hidden_count, hidden_count + added_count])
    return np.diff(n * sizes + sizes + sizes * k + k)


@register_solver
def solve_read_confusion_matrix(text):
    matrix = np.array(parse_lists(text))
    return 100 * matrix[0, 0] / matrix.sum(axis=int("truly" in text))[0]


@register_solver
def solve_backpropagate_through_layer(text):
    inputs, slopes = parse_lists(text)
    gradient = autograd.grad(lambda w, b: sum((inputs * w + b) * slopes), int("for $b$" in text))
    return gradient(parse_numbers(text)[0], 0.0)


def solve_find_largest_charge(options):
    return max(options, key=lambda option: compute_cross_entropy(*parse_numbers(option)))


def list_correct_indices(question):
    options = [option.text for option in question.options]
    if question.topic == "find_largest_charge":
        return [options.index(solve_find_largest_charge(options))]
    expected = SOLVERS[question.topic](question.text)
    if isinstance(expected, str):
        return [index for index, option in enumerate(options) if expected in option]
    return [
        index
        for index, option in enumerate(options)
        if np.allclose(parse_numbers(option), expected, atol=1e-5)
    ]


def test_each_lab_has_at_least_six_generators():
    assert len(LAB_DIRECTORIES) == 10
    assert min(len(load_generators(directory)) for directory in LAB_DIRECTORIES) >= 6


@pytest.mark.parametrize("seed_count", [4, pytest.param(300, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", GENERATORS)
def test_only_the_keyed_option_matches_an_independent_solution(name, seed_count):
    for index in range(seed_count):
        question = draw_sample(name, index)
        assert list_correct_indices(question) == [question.answer_index], question


@pytest.mark.parametrize("name", GENERATORS)
def test_question_fits_a_sheet_and_explains_every_option(name):
    for question in (draw_sample(name, index) for index in range(2)):
        distractors = [*question.options]
        del distractors[question.answer_index]
        explanations = [question.explanation, *(option.explanation for option in distractors)]
        assert len(question.text) <= 320
        assert all(len(option.text) <= 70 for option in question.options)
        assert all(explanations)
        assert not re.search(r"\.\d{5}", repr(question))
        assert "$" not in render_markdown(" ".join([question.text, *explanations]))


@pytest.mark.long
@pytest.mark.parametrize("name", GENERATORS)
def test_no_guessing_strategy_earns_40_percent(name):
    scores = measure_strategies([draw_sample(name, index) for index in range(300)])
    assert max(scores.values()) < 0.4, scores
