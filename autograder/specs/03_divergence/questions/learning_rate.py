from autograder.spec import Question, QuestionGenerator, Rng
from autograder.specs.shared.questions import (
    balance_options,
    build_choice,
    draw_signed,
    draw_value,
)


@QuestionGenerator
def classify_learning_rate(rng: Rng) -> Question:
    curvature = draw_value(rng, 2, 4, 10, 20)
    outcomes = {
        "It approaches 0 from one side.": ((0.2, 0.4, 0.6, 0.8), "between 0 and 1"),
        "It approaches 0, changing sides at each step.": ((1.2, 1.4, 1.6, 1.8), "between -1 and 0"),
        "It jumps between the same two points for ever.": ((2,), "exactly -1"),
        "It moves ever further from 0.": ((2.2, 2.4, 3, 4), "below -1"),
    }
    answer = draw_value(rng, *outcomes)
    product = draw_value(rng, *outcomes[answer][0])
    return build_choice(
        f"The cost $f(w) = {curvature // 2}w^2$ has the slope ${curvature}w$. Gradient descent "
        f"starts at $w = {rng.integers(1, 10)}$ with the learning rate ${product / curvature:g}$. "
        "What does $w$ do?".replace("= 1w", "= w"),
        {
            option: f"That happens if a step multiplies $w$ by a factor that is {interval}."
            for option, (_, interval) in outcomes.items()
        },
        answer,
        rf"Each step multiplies $w$ by $1 - \alpha \cdot {curvature} = {1 - product:g}$.",
    )


@QuestionGenerator
@balance_options
def find_stability_boundary(rng: Rng) -> Question:
    steep = draw_value(rng, 2, 4, 8, 10, 16, 20, 40)
    flat = steep / draw_value(rng, 4, 4, 10)
    first, second = draw_value(rng, (steep, flat), (flat, steep))
    return Question(
        f"A bowl has the gradient $({first:g} \\cdot u, {second:g} \\cdot v)$ at $(u, v)$. "
        "Gradient descent uses one learning rate for both. It converges from every start below a "
        "certain rate, and can diverge above it. What is that rate?",
        answer=2 / steep,
        wrong={
            2 / flat: "That is the gentle direction's boundary. The steep one diverges sooner.",
            1 / flat: "That rate suits the gentle direction, but the steep one diverges.",
            1 / steep: "Overshooting starts there, but the run converges up to twice that rate.",
            2 / (steep + flat): "Each direction has its own factor: the curvatures do not add.",
            1 / (steep + flat): "The curvatures do not add, and some overshooting is harmless.",
            4 / (steep + flat): "The steepest curvature decides, not the mean curvature.",
        },
        explanation=rf"The steep direction's factor, $1 - {steep}\alpha$, must stay above $-1$.",
    )


@QuestionGenerator
def transform_cost(rng: Rng) -> Question:
    k = draw_value(rng, 2, 3, 4)
    argmin, minimum = k * draw_signed(rng, 1, 2, 3), draw_signed(rng, 5, 7, 10)
    outcomes = [
        ((argmin, minimum + k), f"f(w) + {k}", "Adding to the cost lifts the graph."),
        ((argmin, minimum * k), f"{k} f(w)", "A positive factor scales the values, in order."),
        ((argmin - k, minimum), f"f(w + {k})", f"It is lowest where $w + {k} = {argmin}$."),
        ((argmin / k, minimum), f"f({k} w)", f"It is lowest where ${k} w = {argmin}$."),
    ]
    answer, formula, explanation = draw_value(rng, *outcomes)
    return build_choice(
        f"A cost $f$ takes its lowest value, ${minimum}$, at $w = {argmin}$. What is "
        f"(argmin, min) of $g(w) = {formula}$?",
        {pair: f"That is the result for ${cause}$." for pair, cause, _ in outcomes},
        answer,
        explanation,
    )


@QuestionGenerator
@balance_options
def extrapolate_descent(rng: Rng) -> Question:
    bottom, distance = draw_signed(rng, 1, 2, 3, 5), draw_signed(rng, 4, 8, 12)
    factor = draw_value(rng, 0.5, -0.5, -1.5, -2)
    start, current = bottom + distance, bottom + distance * factor
    return Question(
        f"A parabola has its minimum at $w = {bottom}$. With a fixed learning rate, one step of "
        f"gradient descent goes from ${start}$ to ${current:g}$. Where does the next step land?",
        answer=bottom + distance * factor**2,
        wrong={
            2 * current - start: "The steps are not equal: each is in proportion to the slope.",
            bottom - distance * factor**2: "That is the right distance, but on the wrong side.",
            bottom: "The first step did not reach the minimum, and the next has the same factor.",
            distance * factor**2: "That is the offset from the minimum, not the position.",
            start: "It returns to the start only if the distance to the minimum stays the same.",
            bottom + distance * factor**3: "That is one step later.",
        },
        explanation=f"Each step multiplies the offset from the minimum by ${factor}$.",
    )


@QuestionGenerator
def accept_backtracking_rate(rng: Rng) -> Question:
    slope = draw_value(rng, 2, 4, 20)
    rates_by_slope: dict[int, list[float]] = {
        2: [8, 4, 2, 1],
        4: [2, 1, 0.5, 0.25],
        20: [0.08, 0.04, 0.02, 0.01],
    }
    rates = rates_by_slope[slope]
    cost, index = draw_value(rng, 20, 30, 40, 50), int(rng.integers(4))
    decreases = [16, 8, 4, 2]
    costs = [
        cost - decrease + (int(rng.integers(1, decrease + 3)) if position < index else -1)
        for position, decrease in enumerate(decreases)
    ]
    return build_choice(
        rf"The cost is ${cost}$ and its slope is $g = {slope * draw_signed(rng, 1)}$. Backtracking "
        rf"accepts the first rate $\alpha$ that lowers the cost by at least $\frac12 \alpha g^2$. "
        f"It tries the rates ${rates}$ in turn, which would give the costs ${costs}$. "
        "Which does it accept?",
        {
            rate: f"At that rate, the cost must fall to {cost - decreases[position]} or less."
            if position < index
            else "An earlier rate is accepted already, so this one is never tried."
            for position, rate in enumerate(rates)
        },
        rates[index],
        f"It is the first to lower the cost by its required amount, which is {decreases[index]}.",
    )


@QuestionGenerator
def find_reached_minimum(rng: Rng) -> Question:
    minima = [int(rng.integers(10))]
    minima += [minima[0] + 10 * count for count in (1, 2, 3)]
    maxima = [minimum + draw_value(rng, 2, 3, 7, 8) for minimum in minima[:3]]
    index = int(rng.integers(4))
    boundaries = [minima[0] - 5, *maxima, minima[3] + 5]
    start = draw_value(rng, boundaries[index] + 1, boundaries[index + 1] - 1)
    return build_choice(
        f"A smooth cost has zero slope only at its local minima, ${minima}$, and its local maxima, "
        f"${maxima}$. The global minimum is at ${draw_value(rng, *minima)}$. Where does gradient "
        f"descent with a very small learning rate end, if it starts at ${start}$?",
        dict.fromkeys(minima, "Small steps only go downhill, and a maximum lies on the way there."),
        minima[index],
        "It is the only minimum with no maximum between it and the start. Neither the depth of "
        "the others nor their distance matters.",
    )
