from autograder.spec import Question, QuestionGenerator, Rng
from autograder.specs.shared.questions import (
    balance_options,
    build_choice,
    draw_signed,
    draw_value,
)


@QuestionGenerator
def transform_condition_number(rng: Rng) -> Question:
    k, flat = draw_value(rng, 2, 3), draw_value(rng, 2, 4, 5, 10)
    kappa = k * k * draw_value(rng, 2, 3, 5, 10)
    outcomes = [
        (kappa, f"the whole cost is multiplied by ${k}$", "Both curvatures grow alike."),
        (kappa * k, f"the term with $v$ is multiplied by ${k}$", "The steepest curvature grows."),
        (kappa // k, f"the term with $u$ is multiplied by ${k}$", "The flattest curvature grows."),
        (
            kappa // k**2,
            f"$u$ is replaced by ${k}u$",
            f"The flattest curvature grows {k * k}-fold.",
        ),
    ]
    answer, change, explanation = draw_value(rng, *outcomes)
    return build_choice(
        "The condition number is the steepest curvature divided by the flattest. Start from the "
        rf"cost $\frac12({flat}u^2 + {flat * kappa}v^2)$. What is the condition number after "
        f"{change}?",
        {value: f"That is the result if {cause}." for value, cause, _ in outcomes},
        answer,
        f"It was {kappa}. {explanation}",
    )


@QuestionGenerator
@balance_options
def find_terminal_velocity(rng: Rng) -> Question:
    alpha, beta = draw_value(rng, 0.1, 0.3, 1), draw_value(rng, 0.2, 0.6, 0.75, 0.8, 0.9)
    slope = draw_signed(rng, 1, 2, 3, 6, 12)
    step = -alpha * slope
    return Question(
        r"Momentum updates its velocity by $v \leftarrow \beta v - \alpha g$, from $v = 0$. "
        r"On a long "
        rf"slope with the constant gradient $g = {slope}$, with $\alpha = {alpha}$ and "
        rf"$\beta = {beta}$, which value does $v$ approach?",
        answer=step / (1 - beta),
        wrong={
            step: "That is a plain step, with nothing kept from earlier ones.",
            step * (1 + beta): "That is the second step. The velocity keeps growing after it.",
            step / beta: r"The share that is lost at each step is $1 - \beta$, not $\beta$.",
            -step / (1 - beta): "The velocity points against the gradient.",
            -step: "That is one push with the wrong sign, and nothing kept from earlier ones.",
            -slope / (1 - beta): "That leaves out the learning rate.",
            step * beta / (1 - beta): "That is the part that is kept, without the newest push.",
        },
        explanation=r"It settles where the loss $(1 - \beta) v$ equals the push $-\alpha g$.",
    )


@QuestionGenerator
@balance_options
def take_nesterov_step(rng: Rng) -> Question:
    w, velocity = draw_signed(rng, 2, 4, 6, 8), draw_signed(rng, 4, 8, 12)
    alpha = draw_value(rng, 0.1, 0.25)
    ahead = w + velocity / 2
    return Question(
        r"Nesterov's method sets $v \leftarrow \beta v - \alpha g$ and then "
        r"$w \leftarrow w + v$. It "
        r"measures $g$ where $\beta v$ alone would carry $w$. The cost is $w^2$, with the "
        r"slope $2w$. "
        rf"From $w = {w}$ and $v = {velocity}$, with $\beta = 0.5$ and $\alpha = {alpha}$, what is "
        "the next $w$?",
        answer=ahead - alpha * 2 * ahead,
        wrong={
            ahead - alpha * 2 * w: "That is plain momentum, which measures the slope at $w$.",
            ahead: "That is the look-ahead point, before the slope's push.",
            w - alpha * 2 * ahead: "That leaves out the velocity that is kept.",
            ahead - alpha * 2 * (w + velocity): r"The look-ahead is $\beta v$, not all of $v$.",
            velocity / 2 - alpha * 2 * ahead: "That is the new velocity, not the new position.",
        },
        explanation=f"The look-ahead point is ${ahead:g}$, where the slope is ${2 * ahead:g}$. "
        f"So the new velocity is ${velocity / 2 - alpha * 2 * ahead:g}$.",
    )


@QuestionGenerator
@balance_options
def take_first_rmsprop_step(rng: Rng) -> Question:
    beta, gain = draw_value(rng, (0.75, 2), (0.96, 5), (0.99, 10))
    alpha, slope = draw_value(rng, 0.1, 0.2, 0.3), draw_signed(rng, 3, 4, 20, 40)
    step = -alpha * slope / abs(slope)
    return Question(
        r"RMSProp sets $s \leftarrow \beta s + (1 - \beta) g^2$, from $s = 0$, and then "
        r"changes $w$ "
        rf"by $-\alpha g / \sqrt{{s}}$. With $\beta = {beta}$, $\alpha = {alpha}$ and the gradient "
        f"$g = {slope}$, by how much does the first step change $w$?",
        answer=step * gain,
        wrong={
            -alpha * slope: "That is a plain step. Here the size of the gradient cancels.",
            step: "That needs a bias correction, as in Adam. Here $s$ starts too small.",
            step * gain**2: r"The root applies to $1 - \beta$ as well.",
            -step: "The step goes against the gradient, and $s$ starts below $g^2$.",
            -step * gain: "The step goes against the gradient.",
            -alpha * slope * gain: "The root of $g^2$ cancels the size of the gradient.",
        },
        explanation=rf"Here $\sqrt{{s}} = |g| / {gain}$, so only the sign of $g$ matters.",
    )


@QuestionGenerator
@balance_options
def scale_step_count(rng: Rng) -> Question:
    root, step_count = draw_value(rng, 2, 3, 0.5), draw_value(rng, 40, 80, 120, 200)
    flat_factor = draw_value(rng, 4, 8)
    ratio = root**2
    method, factor, other_factor = draw_value(
        rng, ("Plain descent", ratio, root), ("Tuned momentum", root, ratio)
    )
    return Question(
        r"Steps grow like the condition number $\kappa$ for plain descent, and like "
        r"$\sqrt\kappa$ for "
        f"tuned momentum. {method} needs ${step_count}$ steps on a bowl. The steepest curvature is "
        f"multiplied by ${flat_factor * ratio:g}$, the flattest by ${flat_factor}$, and the "
        "same method is run with its best settings. About how many steps now?",
        answer=step_count * factor,
        wrong={
            step_count * other_factor: "That is how the other method responds.",
            step_count
            * ratio
            * flat_factor: "The ratio of the curvatures matters, not the steepest.",
            step_count / factor: "A larger condition number takes more steps, a smaller one fewer.",
            step_count / flat_factor: "The ratio of the curvatures matters, not the flattest.",
            step_count: "The curvatures change by different factors, so their ratio changes.",
        },
        explanation=f"The condition number, steepest over flattest, is multiplied by {ratio}.",
    )


@QuestionGenerator
@balance_options
def correct_average_bias(rng: Rng) -> Question:
    beta, count = draw_value(
        rng, (0.5, 2), (0.5, 3), (0.6, 2), (0.7, 2), (0.8, 2), (0.9, 2), (0.9, 3)
    )
    return Question(
        r"Adam averages gradients by $m \leftarrow \beta m + (1 - \beta) g$, from $m = 0$, with "
        rf"$\beta = {beta}$. The gradient $g$ is the same at every step. After ${count}$ steps, by "
        "which number must $m$ be divided to give $g$?",
        answer=1 - beta**count,
        wrong={
            1 - beta ** (count - 1): "That was the correction one step earlier.",
            1 - beta ** (count + 1): "That is the correction one step later.",
            beta**count: "That is the share of the starting zero in $m$, not that of $g$.",
            (1 - beta) ** count: r"The power applies to $\beta$, the share that is kept.",
            count * (1 - beta): r"Earlier gradients do not count in full: they fade by $\beta$.",
            count: "The shares of the gradients in $m$ add up to less than 1.",
        },
        explanation=rf"The starting zero still has the share ${beta}^{count}$, and $g$ has "
        rf"the rest.",
    )
