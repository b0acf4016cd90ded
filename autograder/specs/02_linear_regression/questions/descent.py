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
def take_one_step(rng: Rng) -> Question:
    w, slope = draw_value(rng, *range(2, 10)), draw_signed(rng, 4, 6, 8, 12)
    alpha = draw_value(rng, 0.1, 0.25, 0.5)
    return Question(
        rf"At $w = {w}$ the slope of the cost is ${slope}$. What is $w$ after one step of "
        rf"gradient descent with the learning rate $\alpha = {alpha}$?",
        answer=w - alpha * slope,
        wrong={
            w + alpha * slope: "That adds the step, which goes uphill.",
            w - slope: "That leaves out the learning rate.",
            w + slope: "That goes uphill, and leaves out the learning rate.",
            -alpha * slope: "That is the change of $w$, not its new value.",
            w - 2 * alpha * slope: "The slope is given, so no further factor of 2 enters.",
            w: "The slope is not zero, so $w$ moves.",
            alpha * (w - slope): "The learning rate multiplies only the slope.",
        },
        explanation=rf"A step goes against the slope: ${w} - {alpha} \cdot ({slope})$.",
    )


@QuestionGenerator
@balance_options
def scale_errors(rng: Rng) -> Question:
    cost, factor = draw_value(rng, 4, 8, 12, 20, 40), draw_signed(rng, 0.5, 3, 4, 10)
    return Question(
        rf"A line has the cost $J = \frac{{1}}{{2m}} \sum_i e_i^2 = {cost}$. For another line, "
        rf"every error $e_i$ is multiplied by ${factor}$. What is its cost?",
        answer=cost * factor**2,
        wrong={
            cost: "The cost depends on the size of the errors.",
            cost * abs(factor): "The errors are squared, so their factor is squared too.",
            cost * factor**2 / 2: "The half is already part of the first cost.",
            cost * factor**2 * 2: "That is the mean squared error, and the cost is half of it.",
            (cost * factor) ** 2: "The cost holds the squares already. Only the factor is squared.",
        },
        explanation=f"Each squared error is multiplied by {factor**2}, and so is their mean.",
    )


@QuestionGenerator
@balance_options
def merge_data_sets(rng: Rng) -> Question:
    first_count = draw_value(rng, 1, 2, 3, 4, 6, 7, 8, 9) * 10
    second_count = 100 - first_count
    first_cost, second_cost = draw_distinct(rng, 1, 9, 2)
    cost = (first_count * first_cost + second_count * second_cost) / 100
    return Question(
        f"The cost is half the mean squared error. A line has the cost ${first_cost}$ on "
        f"${first_count}$ houses, and the cost ${second_cost}$ on ${second_count}$ other houses. "
        "What is its cost on all of them together?",
        answer=cost,
        wrong={
            first_cost + second_cost: "The cost is a mean, so it does not add up over data sets.",
            (first_cost + second_cost) / 2: "The larger set counts for more in the mean.",
            first_cost + second_cost - cost: "That weights each cost by the other set's size.",
            cost / 2: "The half is already part of both costs.",
            cost * 2: "That is the mean squared error, and the cost is half of it.",
        },
        explanation="Every house counts equally, so each cost is weighted by its share of them.",
    )


@QuestionGenerator
def choose_parameter_directions(rng: Rng) -> Question | None:
    sizes = sorted(draw_distinct(rng, 1, 6, 2))
    errors = [draw_signed(rng, 1, 2, 3, 4, 5, 6) for _ in sizes]
    weight_sum, bias_sum = sizes[0] * errors[0] + sizes[1] * errors[1], sum(errors)
    # Slopes of equal sign are far more frequent, so most such draws are rejected.
    if weight_sum * bias_sum == 0 or (weight_sum * bias_sum > 0 and rng.random() < 0.82):
        return None
    options = {
        f"$w$ {weight} and $b$ {bias}.": (
            "The slope for $b$ is the mean error, and that for $w$ weights each error by its $x$."
        )
        for weight in ("rises", "falls")
        for bias in ("rises", "falls")
    }
    return build_choice(
        f"A line $wx + b$ has the error (prediction minus target) ${errors[0]}$ at "
        f"$x = {sizes[0]}$ "
        f"and ${errors[1]}$ at $x = {sizes[1]}$. What does one step of gradient descent on "
        f"the mean "
        "squared error of these two samples do?",
        options,
        list(options)[2 * (weight_sum > 0) + (bias_sum > 0)],
        f"The errors times $x$ add up to ${weight_sum}$, and the errors to ${bias_sum}$. "
        "Each parameter moves against the sign of its sum.",
    )


@QuestionGenerator
@balance_options
def find_best_bias(rng: Rng) -> Question:
    errors, bias = draw_distinct(rng, -8, 8, 3), draw_value(rng, *range(1, 10))
    mean = sum(errors) / 3
    return Question(
        f"With $b = {bias}$, a line $wx + b$ has the errors (prediction minus target) ${errors}$. "
        "If $w$ stays as it is, which $b$ gives the lowest mean squared error?",
        answer=bias - mean,
        wrong={
            bias
            + mean: "Predictions that are too high on average need a lower $b$, and vice versa.",
            bias - sum(errors): "A change of $b$ moves all three errors, so use their mean.",
            bias - sorted(errors)[1]: "The median suits the absolute error, not the squared error.",
            -mean: "That is the change of $b$, not its new value.",
            bias - max(errors, key=abs): "That removes the largest error, and ignores the others.",
        },
        explanation=f"The slope for $b$ is zero when the mean error is, and now that is "
        f"${mean:g}$.",
    )


@QuestionGenerator
def transform_data(rng: Rng) -> Question:
    k = draw_value(rng, 2, 3, 4)
    w, b = k * draw_value(rng, 1, 2, 3, 5), draw_value(rng, 10, 20, 30, 50)
    outcomes = [
        ((w, b + k), f"${k}$ is added to every $y$", "The line moves up, at the same slope."),
        ((w * k, b * k), f"every $y$ is multiplied by ${k}$", "Every prediction is scaled alike."),
        ((w / k, b), f"every $x$ is multiplied by ${k}$", "The product $wx$ must stay the same."),
        ((w, b - w * k), f"${k}$ is added to every $x$", "The bias cancels the rise of $wx$."),
    ]
    answer, change, explanation = draw_value(rng, *outcomes)
    return build_choice(
        f"The best line $y = wx + b$ for some data has $(w, b) = ({w}, {b})$. Then {change}. "
        "What is $(w, b)$ of the best line now?",
        {line: f"That is the best line if {cause}." for line, cause, _ in outcomes},
        answer,
        explanation,
    )
