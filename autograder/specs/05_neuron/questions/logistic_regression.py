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
def estimate_central_slope(rng: Rng) -> Question:
    x, h = draw_value(rng, 1, 2, 3, 4), draw_value(rng, 0.1, 0.25)
    left, middle, right = draw_distinct(rng, 1, 9, 3)
    return Question(
        f"A function has the values ${[left, middle, right]}$ at the points "
        f"$[{x - h:g}, {x}, {x + h:g}]$. What does the central difference, which looks equally far "
        f"to each side, give for its slope at ${x}$?",
        answer=(right - left) / (2 * h),
        wrong={
            (right - middle) / h: "That is the forward difference, which looks only to the right.",
            (middle - left) / h: "That is the backward difference, which looks only to the left.",
            (right - left) / h: "The outer points are two nudges apart, not one.",
            (left - right) / (2 * h): "The rise is the right value minus the left one.",
            (left - right) / h: "The rise is right minus left, and the run is two nudges.",
            (right - left) / 2: "Divide by the distance between the outer points, not by 2.",
        },
        explanation=f"The rise is ${right - left}$ over a run of ${2 * h:g}$.",
    )


@QuestionGenerator
@balance_options
def scale_difference_error(rng: Rng) -> Question:
    method, order = draw_value(rng, ("forward", 1), ("central", 2))
    factor = draw_value(rng, 0.25, 0.5, 3, 4)
    error = draw_value(rng, 16, 32, 48, 80)
    return Question(
        f"With the nudge $h = 0.004$, a {method} difference misses the slope of a typical smooth "
        f"function by ${error}$ millionths. Rounding is negligible. By about how many millionths "
        f"does it miss with $h = {0.004 * factor:g}$?",
        answer=error * factor**order,
        wrong={
            error: "The error of a finite difference depends on the nudge.",
            error * factor**3: "That would be an error in proportion to $h^3$.",
            error / factor**order: "Without rounding, a smaller nudge gives a smaller error.",
            error * factor ** (3 - order): "That is how the other kind of difference behaves.",
            error * factor**order / 2: "No further half enters: the method is the same both times.",
            error * factor**order * 2: "No further 2 enters: the method is the same both times.",
        },
        explanation=f"The error of a {method} difference is in proportion to "
        + (
            "$h$." if order == 1 else "$h^2$, since the two sides cancel the part that follows $h$."
        ),
    )


@QuestionGenerator
def identify_logic_gate(rng: Rng) -> Question:
    first, second = draw_distinct(rng, 4, 9, 2)
    low, high = int(rng.integers(1, 4)), max(first, second) + int(rng.integers(1, 4))
    outcomes = {
        "When both inputs are 1 (AND)": (1, -high),
        "When at least one input is 1 (OR)": (1, -low),
        "When at least one input is 0 (NAND)": (-1, high),
        "When both inputs are 0 (NOR)": (-1, low),
    }
    answer = draw_value(rng, *outcomes)
    sign, bias = outcomes[answer]
    weights = [sign * first, sign * second]
    scores = [bias, weights[1] + bias, weights[0] + bias, sum(weights) + bias]
    return build_choice(
        f"A neuron has the weights ${weights}$ and the bias ${bias}$. Each of its two inputs is 0 "
        "or 1, and it says yes if its score is positive. Exactly when does it say yes?",
        dict.fromkeys(outcomes, "Work out the sign of the score, bias included, at each corner."),
        answer,
        f"The scores at (0, 0), (0, 1), (1, 0) and (1, 1) are ${scores}$.",
    )


@QuestionGenerator
def locate_decision_boundary(rng: Rng) -> Question:
    weight, boundary = draw_signed(rng, 2, 3, 4, 5), draw_signed(rng, 2, 3, 4, 6)
    side, other_side = (">", "<") if weight > 0 else ("<", ">")
    boundary_reason = "The score is not zero there: check the sign when you solve $wx + b = 0$."
    return Question(
        rf"A neuron outputs the probability $\sigma(wx + b)$, where $\sigma$ is the sigmoid, "
        f"$w = {weight}$ and $b = {-weight * boundary}$. Exactly for which $x$ is the probability "
        "above one half?",
        answer=f"$x {side} {boundary}$",
        wrong={
            f"$x {other_side} {boundary}$": "The sign of the weight decides which side is yes.",
            f"$x {side} {-boundary}$": boundary_reason,
            f"$x {other_side} {-boundary}$": boundary_reason,
        },
        explanation="The sigmoid is above one half where the score $wx + b$ is positive.",
    )


@QuestionGenerator
def find_largest_charge(rng: Rng) -> Question:
    samples = [
        (draw_signed(rng, size), int(rng.integers(2))) for size in draw_distinct(rng, 1, 9, 4)
    ]
    margins = {
        f"Score ${score}$, target {target}": score * (2 * target - 1) for score, target in samples
    }
    return build_choice(
        r"A neuron turns a score $z$ into $p = \sigma(z)$ with the sigmoid. The cross-entropy "
        r"charges $-\ln p$ if the target is 1, and $-\ln(1 - p)$ if it is 0. Which sample is "
        "charged most?",
        {
            option: "That score is on its target's side of 0, and another sample does worse."
            if margin > 0
            else "That score is on the wrong side of 0, but another is further on the wrong side."
            for option, margin in margins.items()
        },
        min(margins, key=margins.__getitem__),
        "The charge rises as the score falls for the target 1, and as it rises for the target 0.",
    )


@QuestionGenerator
@balance_options
def count_cost_evaluations(rng: Rng) -> Question:
    input_count, step_count = draw_value(rng, 2, 3, 4, 5, 7, 9), draw_value(rng, 3, 5, 6, 10)
    sample_count = draw_value(rng, 4, 5, 10)
    count = 2 * (input_count + 1) * step_count
    return Question(
        f"A neuron with ${input_count}$ inputs and a bias is trained for ${step_count}$ steps. One "
        f"call of the cost covers all ${sample_count}$ samples. Every slope is measured by "
        f"a central "
        "difference. How many calls of the cost does that take in all?",
        answer=count,
        wrong={
            2 * input_count * step_count: "The bias needs a slope too.",
            count // 2: "A central difference needs two calls, one on each side.",
            2 * step_count: "Nudging all parameters at once cannot tell their slopes apart.",
            count + step_count: "A central difference does not use the cost at the point itself.",
            count * 3 // 2: "A central difference needs two calls, not three.",
            count * sample_count: "One call covers all the samples.",
        },
        explanation=f"Each step takes two calls for each of {input_count + 1} parameters.",
    )


@QuestionGenerator
@balance_options
def compute_logistic_slope(rng: Rng) -> Question:
    probability, target = draw_value(rng, 0.1, 0.2, 0.3, 0.7, 0.8, 0.9), draw_value(rng, 0, 1)
    x, weight = draw_signed(rng, 2, 3, 4, 5), draw_signed(rng, 2, 3, 6)
    error = probability - target
    return Question(
        "For a sigmoid neuron, the cross-entropy's slope for the score $wx + b$ is $p - y$. "
        f"One sample has $x = {x}$ and $y = {target}$. With $w = {weight}$, it gets "
        f"$p = {probability}$. What is the slope of its cross-entropy for $w$?",
        answer=error * x,
        wrong={
            -error * x: "That is the direction in which $w$ should move, against the slope.",
            error: "That is the slope for the bias. A unit of $w$ adds $x$ to the score.",
            -error: "The error is $p - y$, and it must be multiplied by $x$.",
            error * weight: "That is the slope for the input. A unit of $w$ adds $x$ to the score.",
            error * x * weight: "A unit of $w$ adds $x$ to the score, whatever $w$ is.",
            (probability - 1 + target) * x: "That is the slope for the other target.",
        },
        explanation=f"The chain rule multiplies the error, ${error:g}$, by the input, ${x}$.",
    )
