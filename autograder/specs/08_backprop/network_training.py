from collections.abc import Iterator

from autograder.spec import Call, Exercise, Mistake, Rng, away_from_zero, between
from autograder.specs.shared.descent import WRONG_NUMBER_OF_STEPS
from gdutils.standins.backprop import trained


def generate_cases(rng: Rng) -> Iterator[Call]:
    for description, count, steps in (("", 2, 3), ("", 3, 4), ("a single step", 2, 1), ("", 1, 2)):
        start = away_from_zero(rng, count, high=1.5).tolist()
        yield Call(description, start=start, alpha=between(rng, 0.11, 0.2), steps=steps)


UPDATE = "parameter.value -= alpha * parameter.grad"
FORWARDS = "        cost = cost_function()\n"
LOOP_HEADER = "    for _ in range(steps):\n"

exercise = Exercise(
    cases=generate_cases,
    hints=[
        "All three parts belong inside the loop: a new cost, its backward pass, and the update.",
        "The update is a second loop, over the parameters. It reads `.grad` and changes `.value`.",
        "The cost node of this step still holds the cost from before the update. Record its value.",
    ],
    call=trained,
    shows="network_training(parameters, cost_function, alpha={alpha}, steps={steps})\n"
    "  (the parameters start at {start}, and the cost is the sum of np.cosh of each)",
    parts=["costs", "parameters"],
    mistakes=[
        Mistake("adds the step", "You walk uphill. Subtract the step.", {"-=": "+="}),
        Mistake("rate left out", "Your steps are not scaled by `alpha`.", {"alpha * ": ""}),
        Mistake(
            "value overwritten",
            "You replace each value by its step. Subtract the step from the value.",
            {"-= ": "= "},
            {"-= ": "= -"},
        ),
        Mistake(
            "parameters never move",
            "The parameters never move. Either their grads are still 0, because the cost's own "
            "`.backward()` was not called before the update, or the update makes a new node (as "
            "`p = p - ...` does) where it should change the `.value` of the old one.",
            {UPDATE: "parameter -= alpha * parameter.grad"},
        ),
        Mistake(
            "graph built once",
            "Every step uses the graph of the starting point. A graph does not change when a "
            "parameter does: call `cost_function()` again for each step.",
            {LOOP_HEADER + FORWARDS: FORWARDS[4:] + LOOP_HEADER},
        ),
        Mistake(
            "update before the backward pass",
            "Each update uses the grads of the step before. Call `.backward()` first.",
            {"        cost.backward()\n": "", "(cost.value)": "(cost.value); cost.backward()"},
        ),
        Mistake(
            "cost recorded after the update",
            "You record the cost after each update. Here it is the one before, which you have "
            "already built for the backward pass.",
            {"cost.value": "cost_function().value"},
        ),
        Mistake(
            "nodes recorded",
            "Your list holds the cost nodes, and so keeps every graph in memory. Record their "
            "values.",
            {"cost.value": "cost"},
        ),
        Mistake(
            "cost's grad used",
            "You step by the cost's own grad. Each parameter has a grad of its own.",
            {"parameter.grad": "cost.grad"},
        ),
        WRONG_NUMBER_OF_STEPS,
        Mistake(
            "one step only",
            "You always take one step. Is your `return` inside the loop?",
            {"    return": "        return"},
        ),
        Mistake(
            "cost recorded for each parameter",
            "You record the cost once for every parameter. Record it once for each step.",
            {"        costs.append": "            costs.append"},
        ),
        Mistake(
            "costs not returned",
            "The training is right. Now return the list of all the costs.",
            {"return costs": "return None"},
            {"return costs": "return costs[-1]"},
        ),
        Mistake(
            "cost_function not called",
            "`cost_function` is a function. Call it, with empty brackets, to get the cost node.",
            {"cost_function()": "cost_function"},
            error="attribute 'backward'|required positional",
        ),
    ],
)
