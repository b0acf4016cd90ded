from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Given, Mistake, Rng, between
from autograder.specs.shared.rules import named_by_rule
from gdutils.rules import autodiff as rules
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    for order, low in (([1, 2, 0], -4), ([3, 0, 4, 1, 2], 2)):
        x = np.round(low + 1.5 * np.array(order) + rng.uniform(0, 1, len(order)), 1)
        y = np.round(30 - 3 * np.array(order) + rng.uniform(0, 2, len(order)), 1)
        model = Given(standins.arch, top=between(rng, 5, 9, 1))
        yield Call(ax=Given(standins.empty_axes), x=x, y=y, model=model)


POINTS, CURVE = 'ax.scatter(x, y, color="grey", s=15)', "ax.plot(across, model(across))"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    draw_twice=False,
    hints=[
        "It takes four calls on `ax`: one for the points, one for the line and two for labels.",
        "`np.sort(x)` is a sorted copy, and `np.linspace(low, high, 100)` is an even grid.",
        "Give the model the same inputs that you put across, so that each height has its place.",
    ],
    call=standins.drawing,
    shows="plot_fit(ax, x={x}, y={y}, model={model})",
    rule=rules.shows_data_and_model,
    fresh_rule=rules.shows_them_roughly,
    mistakes=[
        named_by_rule(rules.OWN_FIGURE, {POINTS: f"ax = plt.figure().gca(); {POINTS}"}),
        named_by_rule(rules.JOINED, {POINTS: "ax.plot(x, y)"}),
        named_by_rule(rules.AXES_SWAPPED, {POINTS: "ax.scatter(y, x)"}),
        named_by_rule(rules.NO_POINTS, {POINTS: ""}),
        named_by_rule(rules.WRONG_POINTS, {POINTS: "ax.scatter(np.sort(x), y)"}),
        named_by_rule(rules.NO_LINE, {CURVE: ""}, {CURVE: "ax.scatter(across, model(across))"}),
        named_by_rule(
            rules.OFF_THE_MODEL, {CURVE: "ax.plot(across, model(x))"}, {CURVE: "ax.plot(model(x))"}
        ),
        named_by_rule(rules.ZIGZAG, {"np.sort(x)": "x"}),
        named_by_rule(rules.TOO_SHORT, {"np.sort(x)": "np.linspace(-2, 2, 9)"}),
        named_by_rule(rules.TOO_COARSE, {"np.sort(x)": "np.array([x.min(), x.max()])"}),
        named_by_rule(
            rules.NO_LABELS,
            {'ax.set_ylabel("y")': ""},
            {'ax.set_ylabel("y")': 'ax.set_ylabel = "y"'},
        ),
        Mistake(
            "sorted in place",
            "`x.sort()` reorders the caller's array, which parts each x from its y. "
            "`np.sort` makes a sorted copy.",
            {"across = np.sort(x)": "x.sort(); across = x"},
        ),
        Mistake(
            "model not called",
            "`model` is a function. Call it on your inputs to get the heights of the line.",
            {"model(across)": "model"},
            error=r"same first dimension.*\(1,\)",
        ),
        Mistake(
            "pyplot's name for a label",
            "On an axes, the methods that label it are `set_xlabel` and `set_ylabel`.",
            {"ax.set_xlabel": "ax.xlabel"},
            error="no attribute '[xy]label'",
        ),
    ],
)
