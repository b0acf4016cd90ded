from autograder.spec import Question, QuestionGenerator, Rng
from autograder.specs.shared.questions import (
    balance_options,
    build_choice,
    draw_distinct,
    draw_signed,
    draw_value,
)


@QuestionGenerator
@balance_options
def differentiate_branch(rng: Rng) -> Question:
    threshold, x = draw_distinct(rng, 1, 6, 2)
    a, b = draw_signed(rng, 2, 3, 4), draw_signed(rng, 3, 5, 7, 9)
    branches = [(a * x * x, 2 * a * x), (b * x, b)]
    (value, slope), (other_value, other_slope) = branches if x > threshold else branches[::-1]
    return Question(
        f"`f(x)` returns `{a} * x**2 if x > {threshold} else {b} * x`. What does automatic "
        f"differentiation give for `grad(f)({x}.0)`?",
        answer=slope,
        wrong={
            other_slope: "That is the slope of the branch that does not run.",
            value: "That is the value of `f`, not its slope.",
            other_value: "That is the value of the branch that does not run.",
            slope + other_slope: "Only the branch that runs is recorded, so the two do not add.",
            0: "An `if` is no obstacle: the operations that run are recorded as usual.",
        },
        explanation="Autograd differentiates the operations that ran, here those of the "
        f"{'first' if x > threshold else 'second'} branch.",
    )


@QuestionGenerator
@balance_options
def differentiate_loop(rng: Rng) -> Question:
    factor, count = draw_value(rng, (2, 3), (2, 4), (2, 5), (3, 2), (3, 3), (4, 2), (5, 2))
    x = draw_value(rng, 2, 3, 4, 5)
    value = x * factor**count
    limit = int(rng.integers(value // factor + 1, value))
    return Question(
        f"`f(x)` runs `while x < {limit}: x = {factor} * x` and then returns `x`. What does "
        f"automatic differentiation give for `grad(f)({x}.0)`?",
        answer=factor**count,
        wrong={
            factor: "That is the slope of one iteration. The chain rule covers all that ran.",
            factor * count: "Along a chain, slopes multiply and do not add.",
            factor ** (count - 1): "The iteration that passes the limit counts too.",
            factor ** (count + 1): "That counts one iteration too many.",
            value: "That is the value of `f`, not its slope.",
            value * factor**count: "The slope of a multiplication is its factor, whatever `x` is.",
        },
        explanation=f"The loop runs {count} times, and each multiplies the slope by {factor}.",
    )


@QuestionGenerator
@balance_options
def select_gradient_argument(rng: Rng) -> Question:
    a, b, k = draw_signed(rng, 2, 3, 4), draw_signed(rng, 2, 3, 5), draw_value(rng, 2, 3, 5)
    index = draw_value(rng, 0, 1)
    slopes = [2 * a * b, a * a + k]
    return Question(
        f"`f(a, b)` returns `a**2 * b + {k} * b`. In autograd, `argnum` counts the arguments from "
        f"0. What is `grad(f, argnum={index})({a}.0, {b}.0)`?",
        answer=slopes[index],
        wrong={
            slopes[1 - index]: "That is the slope for the other argument.",
            (a * a + k) * b: "That is the value of `f`, not a slope.",
            sum(slopes): "That is the slope if both arguments move together.",
            2 * a + k: "A factor that is held constant stays in the slope of its product.",
            [2 * a * b + k * b, a * a][
                index
            ]: "Check whether the last term moves with this argument.",
        },
        explanation=f"Only `{'ab'[index]}` moves, so the slope is "
        f"`{['2 * a * b', f'a**2 + {k}'][index]}`.",
    )


@QuestionGenerator
def order_substitution(rng: Rng) -> Question:
    k, u, v = draw_distinct(rng, 2, 5, 3)
    outcomes = {
        f"sp.diff(f, u).subs(u, {u}).subs(v, {v})": (2 * k * u * v, "the slope along `u`"),
        f"sp.diff(f.subs(u, {u}), v).subs(v, {v})": (k * u * u, "the slope along `v`"),
        f"sp.diff(f.subs(u, {u}), u).subs(v, {v})": (
            0,
            "the slope along a symbol that was replaced before differentiating",
        ),
        f"sp.diff(f * v, v).subs(u, {u}).subs(v, {v})": (
            2 * k * u * u * v,
            "the slope of `f * v` along `v`",
        ),
    }
    expression = draw_value(rng, *outcomes)
    answer, meaning = outcomes[expression]
    return build_choice(
        f"In SymPy, `u` and `v` are symbols and `f = {k} * u**2 * v`. What is `{expression}`?",
        {value: f"That is {description}." for value, description in outcomes.values()},
        answer,
        f"Read from the inside out, this is {meaning}.",
    )


@QuestionGenerator
@balance_options
def apply_vjp_rule(rng: Rng) -> Question:
    power, x, g = draw_value(rng, 2, 3), draw_signed(rng, 2, 4, 5), draw_signed(rng, 2, 3, 10)
    slope = power * x ** (power - 1)
    return Question(
        f"You teach autograd the operation $y = x^{power}$. It ran at $x = {x}$. On the way back, "
        f"your rule is given $g = {g}$, the slope of the final result along $y$. It must "
        f"return the "
        "slope of the final result along $x$. What is that?",
        answer=g * slope,
        wrong={
            slope: "That is the operation's own slope, without the rest of the chain.",
            g: "That passes $g$ on unchanged, as if the operation's own slope were 1.",
            g + slope: "Along a chain, slopes multiply and do not add.",
            g * x**power: "That multiplies by the operation's output, not by its slope.",
            g
            * power
            * (x**power) ** (power - 1): "The slope is taken at the input, not the output.",
            g * slope * x: "The derivative of a power has an exponent that is lower by 1.",
        },
        explanation=f"The chain rule multiplies $g$ by the operation's own slope, ${slope}$.",
    )


@QuestionGenerator
def estimate_logsumexp_slope(rng: Rng) -> Question:
    highest = int(draw_signed(rng, 200, 500, 800, 1000))
    answer = draw_value(rng, 0, 0.25, 0.5, 1)
    tie_count = round(1 / answer) if answer else draw_value(rng, 1, 2)
    scores = [highest] * tie_count + [
        highest - 100 * gap for gap in draw_distinct(rng, 1, 5, 5 - tie_count)
    ]
    first = scores.pop(0 if answer else -1)
    return build_choice(
        r"The log-sum-exp of some scores is $L = \ln(e^{x_0} + e^{x_1} + \dots)$. To two decimals, "
        f"what is its slope along the first score at "
        f"${[first, *rng.permutation(scores).tolist()]}$?",
        {
            0: "That is the slope along a score that is far below the highest.",
            0.25: "That is the slope along each of four scores that tie for the highest.",
            0.5: "That is the slope along each of two scores that tie for the highest.",
            1: "That is the slope along a score that is far above all the others.",
        },
        answer,
        "The slope along a score is its share of the sum of exponentials. The highest scores "
        "share that sum equally, and one that is lower by 100 has next to none of it.",
    )
