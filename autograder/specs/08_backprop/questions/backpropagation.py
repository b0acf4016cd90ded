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
def multiply_dual_numbers(rng: Rng) -> Question:
    a, b = draw_distinct(rng, 2, 6, 2)
    a_slope, b_slope = draw_signed(rng, 1, 2, 3), draw_signed(rng, 2, 3, 4)
    slope = a_slope * b + a * b_slope
    return Question(
        "`Dual(value, slope)` is a number with its slope along one input. With "
        f"`a = Dual({a}, {a_slope})` and `b = Dual({b}, {b_slope})`, what is the slope of "
        "`a * b + a`?",
        answer=slope + a_slope,
        wrong={
            a_slope * b_slope + a_slope: "In a product, each slope meets the other factor's value.",
            2 * a_slope + b_slope: "Slopes simply add in a sum, but not in a product.",
            a * a_slope + b * b_slope + a_slope: "Each slope meets the other value, not its own.",
            slope: "That is the slope of `a * b`. The added `a` has a slope too.",
            slope + a: "The added `a` contributes its slope, not its value.",
            a * b + a: "That is the value, not the slope.",
        },
        explanation=f"The product rule gives ${slope}$, and the sum adds the slope of `a`.",
    )


@QuestionGenerator
@balance_options
def accumulate_shared_node(rng: Rng) -> Question:
    x, y = draw_signed(rng, 2, 3, 4), draw_signed(rng, 2, 3, 5)
    direct, indirect = x + y, x
    return Question(
        f"A graph has `x = {x}`, `y = {y}`, `s = x + y` and `out = s * x`. After the "
        f"backward pass, "
        "what is `x.grad`, the slope of `out` along `x`?",
        answer=direct + indirect,
        wrong={
            direct: "That is only the direct route. `x` also reaches `out` through `s`.",
            indirect: "That is only the route through `s`. `x` is also a factor of `out`.",
            direct * indirect: "Where two routes meet, their shares add and do not multiply.",
            direct + 1: "The route through `s` must be multiplied by `s.grad`.",
            2 * direct: "The local slope for `s` is the other factor, `x`.",
        },
        explanation=f"The direct route gives ${direct}$, the one through `s` ${indirect}$, "
        f"and they add.",
    )


@QuestionGenerator
def order_backward_pass(rng: Rng) -> Question:
    orders = [tuple(order) for order in ("pqr", "prq", "qpr", "qrp", "rpq", "rqp")]
    orders = [orders[index] for index in draw_distinct(rng, 0, 5, 4)]
    first, second, third = orders[0]
    definitions = [
        f"`{first} = x * x`",
        f"`{second} = {first} + x`",
        f"`{third} = {first} * {second}`",
    ]
    options = [f"out, {', '.join(reversed(order))}, x" for order in orders]
    return build_choice(
        f"A graph has the input `x`, the nodes {', '.join(sorted(definitions))}, and the output "
        f"`out = {third} + {draw_value(rng, first, second)}`. In the backward pass, each node in "
        "turn passes its `grad` to its inputs, once. Which order gives the right slopes?",
        dict.fromkeys(options, "There a node passes on its `grad` before all its shares arrived."),
        options[0],
        "A node's `grad` is complete only after every node that uses it has had its turn.",
    )


@QuestionGenerator
@balance_options
def trace_stale_gradient(rng: Rng) -> Question:
    w, alpha = draw_value(rng, 3, 5, 8, 10), draw_value(rng, 0.1, 0.5)
    first, second = draw_signed(rng, 2, 4, 6), draw_signed(rng, 2, 4, 8, 10)
    return Question(
        "A faulty engine never clears `w.grad`: it starts at 0, and each backward pass adds to it. "
        f"Each step subtracts ${alpha}$ times `w.grad` from `w`, which starts at ${w}$. The true "
        f"slopes in the first two steps are ${first}$ and ${second}$. What is `w` after both?",
        answer=w - alpha * (2 * first + second),
        wrong={
            w - alpha * (first + second): "That is the result of an engine that clears `w.grad`.",
            w - 2 * alpha * first: "The second slope is added to the old one, not dropped.",
            w - alpha * (first + 2 * second): "It is the first slope that is used twice.",
            w - 2 * alpha * (first + second): "The first step cannot use the second slope yet.",
            w + alpha * (2 * first + second): "The steps are subtracted.",
        },
        explanation=f"`w.grad` is ${first}$ in the first step and ${first + second}$ in the "
        f"second.",
    )


@QuestionGenerator
@balance_options
def backpropagate_through_tanh(rng: Rng) -> Question:
    h, v, x = draw_signed(rng, 0.5), draw_signed(rng, 2, 4, 8), draw_signed(rng, 2, 3, 5)
    local_slope = 1 - h**2
    return Question(
        "The local slope of tanh is 1 minus the square of its result. A network computes "
        f"`h = tanh(w * x + b)` and `out = v * h`. With `x = {x}` and `v = {v}`, it gets "
        f"`h = {h}`. What is the slope of `out` along `w`?",
        answer=v * local_slope * x,
        wrong={
            v * x: "That skips the local slope of tanh.",
            v * local_slope: "That is the slope along `b`. The product with `x` is one more link.",
            local_slope * x: "That is the slope of `h`. The product with `v` is one more link.",
            v * (1 - h) * x: "The local slope of tanh uses the square of its result.",
            v * h * x: "That uses the result of tanh in place of its local slope.",
            v + local_slope + x: "Along a chain, local slopes multiply and do not add.",
        },
        explanation=f"The three local slopes multiply: ${v}$, ${local_slope}$ and ${x}$.",
    )


@QuestionGenerator
@balance_options
def count_differentiation_passes(rng: Rng) -> Question:
    input_count, output_count = draw_distinct(rng, 4, 15, 2)
    method, count, other_count, source = draw_value(
        rng,
        ("runs with dual numbers (forward mode)", input_count, output_count, "input"),
        ("backward passes through its recorded graph", output_count, input_count, "output"),
    )
    return Question(
        f"A function has ${input_count}$ inputs and ${output_count}$ outputs, and each output "
        "depends on every input. You need the slope of every output along every input. How many "
        f"{method} does that take?",
        answer=count,
        wrong={
            other_count: "That is the count for the opposite direction of differentiation.",
            1: f"One pass gives only the slopes that belong to one {source}.",
            2: f"Every {source} needs a pass of its own.",
            count * other_count: f"One pass gives all the slopes that belong to one {source}.",
            count + other_count: f"Only each {source} needs a pass of its own.",
            2 * count: "Two runs for each slope are needed by central differences, not here.",
        },
        explanation=f"A pass starts from one {source} with the slope 1, and reaches all on "
        f"the other side.",
    )


@QuestionGenerator
def count_distinct_neurons(rng: Rng) -> Question:
    count = draw_value(rng, 1, 2, 3, 4)
    incoming, outgoing = draw_distinct(rng, 1, 5, 2), draw_distinct(rng, 1, 5, 2)
    pairs = [
        (incoming[index // 2] / 10, outgoing[index % 2] / 10)
        for index in draw_distinct(rng, 0, 3, count)
    ]
    pairs += [draw_value(rng, *pairs) for _ in range(4 - count)]
    neurons = ", ".join(f"${pairs[index]}$" for index in rng.permutation(4))
    return build_choice(
        "A network has one input, four hidden tanh neurons with no bias, and one output. The "
        f"neurons start with these (weight in, weight out): {neurons}. At most how many different "
        "weights in can there be after training by gradient descent?",
        {
            option: "Neurons that differ in either weight get different gradients, and can "
            "separate."
            if option < count
            else "Neurons that agree in both weights get equal gradients, and stay equal."
            for option in (1, 2, 3, 4)
        },
        count,
        "Two neurons stay equal if both their weights start equal, so count the distinct pairs.",
    )
