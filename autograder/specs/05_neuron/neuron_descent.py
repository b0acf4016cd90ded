from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng, between
from autograder.specs.shared.descent import WRONG_NUMBER_OF_STEPS
from autograder.specs.shared.neuron import tables
from gdutils.standins.neuron import rough_slopes, toy_neuron_cost


def generate_cases(rng: Rng) -> Iterator[Call]:
    for (about, X, y, _, _), steps in zip(tables(rng), (2, 5, 1, 3, 2), strict=True):
        yield Call(
            about,
            X=X,
            y=y,
            alpha=between(rng, 0.1, 0.2),
            steps=steps,
            h=between(rng, 0.03, 0.08),
            cost_function=Given(toy_neuron_cost),
            gradient_function=Given(rough_slopes),
        )


exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "theta starts as zeros: one for each column of X, and one more for the bias.",
        "Define an inner function of one array. It splits that array into weights and a bias, and "
        "returns what cost_function gives for them.",
        "In the loop, hand gradient_function the inner function itself, with no brackets after "
        "its name. Split theta once more for the result.",
    ],
    parts=["w", "b"],
    mistakes=[
        Mistake(
            "adds the step",
            "You walk uphill. The gradient points up, so subtract the step.",
            {"theta - alpha": "theta + alpha"},
        ),
        Mistake(
            "parameters overwritten",
            "You replace the parameters by the step. Subtract the step from them.",
            {"theta - alpha": "alpha"},
            {"theta - alpha": "-alpha"},
        ),
        Mistake("rate left out", "Your steps are not scaled by `alpha`.", {"alpha * ": ""}),
        WRONG_NUMBER_OF_STEPS,
        Mistake(
            "one step only",
            "You always take one step. Is your `return` inside the loop?",
            {"    return theta": "        return theta"},
        ),
        Mistake(
            "gradient taken at the start",
            "Every step uses the slopes of the starting point. Measure them again after each move.",
            {"cost_of, theta, h": "cost_of, 0 * theta, h"},
        ),
        Mistake(
            "inner function ignores its argument",
            "Nothing moves. Does your inner function use the array that it is given? If it reads "
            "the outer parameters, a nudge changes nothing and every slope is 0.",
            {"point[:-1], point[-1]": "theta[:-1], theta[-1]"},
        ),
        Mistake(
            "bias never learnt",
            "The bias stays at 0. It has to be in the array that is nudged, and reach the cost.",
            {"point[-1]": "0"},
        ),
        Mistake(
            "cost passed in place of a function",
            "You pass gradient_function a number where it needs a function to call. Hand over "
            "your inner function by its name, without calling it.",
            {"(cost_of, theta": "(cost_of(theta), theta"},
            error="not callable",
        ),
        Mistake(
            "cost_function passed directly",
            "gradient_function calls its f with one array, but cost_function needs four "
            "arguments. Put a small function of your own between them.",
            {"(cost_of, theta": "(cost_function, theta"},
            error="missing 3 required",
        ),
        Mistake(
            "notebook's function called",
            "You call `logistic_cost` by name. Use the `cost_function` that is passed in.",
            {"return cost_function": "return logistic_cost"},
        ),
        Mistake(
            "notebook's function called",
            "You measure the slopes with your own central differences. Use the "
            "`gradient_function` that is passed in.",
            {"* gradient_function(": "* numerical_gradient("},
        ),
        Mistake(
            "wrong start",
            "You start from ones. Every parameter should start at 0.",
            {"np.zeros": "np.ones"},
        ),
        Mistake(
            "wrong number of parameters",
            "Your weights do not match the inputs. theta needs one entry for each column of X, "
            "and one more for the bias.",
            {"X.shape[1] + 1": "len(X) + 1"},
            {"X.shape[1] + 1": "X.shape[1]"},
            {"X.shape[1] + 1": "3"},
            error="broadcast",
        ),
    ],
)
