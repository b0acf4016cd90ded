from autograder.spec import Question, QuestionGenerator, Rng
from autograder.specs.shared.questions import (
    balance_options,
    build_choice,
    draw_distinct,
    draw_signed,
    draw_value,
)


@QuestionGenerator
def choose_weight_direction(rng: Rng) -> Question:
    weight, x = draw_signed(rng, 2, 3, 4), draw_signed(rng, 2, 3, 5)
    delta = draw_signed(rng, 1, 2, 3, 5)
    options, answer = {}, ""
    for level, delta_sign in [("high", 1), ("low", -1)]:
        for direction, slope_sign in [("fall", 1), ("rise", -1)]:
            option = f"The prediction is too {level}, and the weight must {direction}."
            if delta_sign * delta < 0:
                options[option] = "Compare the prediction with the goal, signs included."
            else:
                options[option] = (
                    "The sign of the input decides how the weight moves the prediction."
                )
                if slope_sign * delta * x > 0:
                    answer = option
    return build_choice(
        f"A model predicts weight times input. The weight is ${weight}$, the input is ${x}$ and "
        f"the goal is ${weight * x - delta}$. Which is true, if the error is to shrink?",
        options,
        answer,
        f"The prediction is ${weight * x}$. With this input, a higher weight gives a "
        f"{'higher' if x > 0 else 'lower'} prediction.",
    )


@QuestionGenerator
def compare_error_measures(rng: Rng) -> Question | None:
    options = {
        f"The absolute error prefers {first}, and the squared error prefers {second}.": (
            "Drop the sign of each miss, or square it, before you add. The lower sum wins."
        )
        for first in ("Kim", "Lee")
        for second in ("Kim", "Lee")
    }
    index = int(rng.integers(4))
    # The two measures seldom disagree, so the outcome is drawn before the misses.
    for _ in range(500):
        kim, lee = rng.integers(-6, 7, (2, 3))
        absolute_sums, squared_sums = (abs(kim).sum(), abs(lee).sum()), (kim @ kim, lee @ lee)
        if len(set(absolute_sums)) == 1 or len(set(squared_sums)) == 1:
            continue
        if index == 2 * (absolute_sums[0] > absolute_sums[1]) + (squared_sums[0] > squared_sums[1]):
            return build_choice(
                f"Kim's three predictions miss by ${kim.tolist()}$, and Lee's by ${lee.tolist()}$. "
                "Each one's errors are added up. Whom does each measure of error prefer?",
                options,
                list(options)[index],
                f"The absolute errors add up to {absolute_sums[0]} for Kim and {absolute_sums[1]} "
                f"for Lee, and the squared errors to {squared_sums[0]} and {squared_sums[1]}.",
            )
    return None


@QuestionGenerator
@balance_options
def locate_search_end(rng: Rng) -> Question:
    start, step, direction = (
        draw_value(rng, *range(-5, 9)),
        draw_value(rng, 3, 4, 5),
        draw_signed(rng, 1),
    )
    end = start + direction * step * draw_value(rng, 2, 3, 4)
    offset = draw_signed(rng, 1)
    return Question(
        f"The squared error is lowest at the weight ${end + offset}$. A search starts at "
        f"${start}$. "
        f"It moves up or down by exactly ${step}$ if that lowers the error, and repeats this until "
        "neither move does. Where does it stop?",
        answer=end,
        wrong={
            start + direction * step: "That is the first move. The next one lowers the error too.",
            end - offset * step: "From there, one more move lowers the error.",
            end + offset * step: "That is further from the best weight, so the error is higher.",
            end + offset: "Moves of a fixed length from this start cannot land on the best weight.",
            end + offset / 2: "The moves of this search never get shorter.",
        },
        explanation=f"Of the weights that it can reach, ${end}$ is the nearest to the best one.",
    )


@QuestionGenerator
@balance_options
def measure_sensitivity(rng: Rng) -> Question:
    weight, error = draw_distinct(rng, 3, 9, 2)
    nudge, slope = draw_signed(rng, 0.1, 0.2, 0.5), draw_signed(rng, 0.2, 0.4, 0.5, 2, 2.5, 4)
    change = slope * nudge
    return Question(
        f"When a weight goes from ${weight}$ to ${weight + nudge:g}$, the error goes from "
        f"${error}$ to ${error + change:g}$. What slope of the error against the weight does "
        "that show?",
        answer=slope,
        wrong={
            -slope: "Take both changes in the same order: after minus before.",
            change: "That is the change of the error, not yet divided by that of the weight.",
            -change: "Divide the change of the error, after minus before, by that of the weight.",
            1 / slope: "That is the change of the weight for each unit of error.",
            (error + change) / nudge: "Divide the change of the error, not the new error.",
            error / nudge: "Divide the change of the error, not the old error.",
        },
        explanation=f"The error changes by ${change:g}$ while the weight changes by ${nudge}$.",
    )


@QuestionGenerator
@balance_options
def update_one_weight(rng: Rng) -> Question:
    weight, x = draw_value(rng, 1, 2, 3, 4), draw_signed(rng, 3, 4, 5)
    delta, alpha = draw_signed(rng, 1, 2, 3), draw_value(rng, 0.1, 0.01)
    step = alpha * 2 * delta * x
    return Question(
        r"The error is $(wx - \text{goal})^2$, so its derivative is $2(wx - \text{goal})\,x$. "
        rf"With $w = {weight}$, $x = {x}$ and the goal ${weight * x - delta}$, what is $w$ after "
        rf"one step of gradient descent with $\alpha = {alpha}$?",
        answer=weight - step,
        wrong={
            weight + step: "That moves with the derivative, so the error grows.",
            weight - step / x: "That leaves out the input, which scales and may reverse the step.",
            weight - step / 2: "That leaves out the 2 of the derivative.",
            weight - step / alpha: "That leaves out the learning rate.",
            -step: "That is the change of the weight, not the new weight.",
        },
        explanation=f"The derivative is ${2 * delta * x}$, and alpha times that is subtracted.",
    )


@QuestionGenerator
@balance_options
def adapt_alpha_to_input(rng: Rng) -> Question:
    x, new_x = draw_value(
        rng,
        (1, 2),
        (2, 1),
        (0.5, 1),
        (1, 0.5),
        (1, 5),
        (5, 1),
        (0.5, 2),
        (2, 0.5),
        (5, 10),
        (10, 5),
    )
    alpha, factor = 1 / (2 * x**2), new_x / x
    return Question(
        r"A step changes $w$ by $-\alpha \cdot 2(wx - \text{goal})\,x$. With the input "
        rf"$x = {x}$, the rate $\alpha = {alpha:g}$ makes the prediction $wx$ hit the goal in one "
        f"step. Which rate does so with the input ${new_x}$?",
        answer=alpha / factor**2,
        wrong={
            alpha: "The input scales the step, so the best rate depends on it.",
            alpha / factor: "The input acts twice: on the step, and on the prediction.",
            alpha * factor: "A larger input needs a smaller rate, and it acts twice.",
            alpha * factor**2: "A larger input needs a smaller rate, not a larger one.",
            2 * alpha / factor**2: "That leaves out the 2, and lands as far off on the other side.",
            alpha / factor**2 / 2: "That counts the 2 twice, and goes only half of the way.",
        },
        explanation=r"A step removes the share $2 \alpha x^2$ of the miss, and that must be 1.",
    )
