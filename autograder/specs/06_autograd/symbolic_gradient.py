from collections.abc import Iterator

from autograder.spec import Call, Exercise, Given, Mistake, Rng
from gdutils.standins import autodiff as standins


def generate_cases(rng: Rng) -> Iterator[Call]:
    # SymPy takes milliseconds over each product, so the formulas have no more than they need.
    a = rng.integers(2, 10)
    for description, text, names, sign in (
        ("", f"u**3*v + {a}*v", "u v", -1),
        ("variables that are not in alphabetical order", f"r*s + {a}*t", "t r s", 1),
        ("a single variable", "1/q", "q", -1),
        ("a variable that is not in the formula", "u**3", "u v", 1),
    ):
        # Both signs, and sizes that differ from one another and from a.
        sizes = rng.permutation([size for size in range(2, 10) if size != a])[:3]
        point = (sizes * [sign, -sign, sign])[: len(names.split())].tolist()
        if len(point) == 1:
            point[0] -= 0.5
        yield Call(
            description,
            formula=Given(standins.formula, text=text),
            variables=Given(standins.symbols, names=names),
            point=point,
        )


SLOPE = "sp.diff(formula, variable).subs(values)"
SLOPES = f"[{SLOPE} for variable in variables]"

exercise = Exercise(
    cases=generate_cases,
    draw_twice=False,
    hints=[
        "Go through the variables. For each one, differentiate first and substitute afterwards.",
        "A slope along one variable can hold all the others, so substitute the whole point.",
        "`subs` takes a dict from symbols to numbers, and `zip` pairs up two lists.",
    ],
    call=standins.with_formulas_as_text,
    mistakes=[
        Mistake(
            "substituted first",
            "All your slopes are 0. If the numbers go in first, only a constant is left to "
            "differentiate.",
            {SLOPE: "sp.diff(formula.subs(values), variable)"},
        ),
        Mistake(
            "point not substituted",
            "Your slopes are still formulas. Substitute the point, and keep what `subs` returns: "
            "it does not change the formula that it is called on.",
            {".subs(values)": ""},
        ),
        Mistake(
            "one variable substituted",
            "Each slope gets the number for its own variable only, so other symbols are left. "
            "Substitute the whole point into every slope.",
            {".subs(values)": ".subs(variable, values[variable])"},
        ),
        Mistake(
            "one variable substituted",
            "Only the last variable gets its number. If you substitute in a loop, each pass must "
            "go on from the result of the one before.",
            {".subs(values)": ".subs(variables[-1], point[-1])"},
        ),
        Mistake(
            "not differentiated",
            "You return the formula's value at the point, not its slopes. Keep what `sp.diff` "
            "returns, and substitute into that.",
            {"sp.diff(formula, variable)": "formula"},
        ),
        Mistake(
            "mixed derivative",
            "You differentiate along all the variables in a row. Each slope starts again from "
            "the original formula, with one variable.",
            {SLOPES: "sp.diff(formula, *variables).subs(values)"},
            {SLOPES: "[sp.diff(formula, *variables).subs(values)]"},
            {SLOPES: "[(formula := formula.diff(each)).subs(values) for each in variables]"},
        ),
        Mistake(
            "variable not named",
            "SymPy cannot guess along which variable to differentiate. Tell `sp.diff`.",
            {"sp.diff(formula, variable)": "sp.diff(formula)"},
            error="more than one variable",
        ),
        Mistake(
            "variables reordered",
            "Your slopes do not line up with `variables`. Go through that list as it is given.",
            {"in variables]": "in sorted(variables, key=str)]"},
            {"in variables]": "in sorted(formula.free_symbols, key=str)]"},
        ),
        Mistake(
            "two variables assumed",
            "You reach for a second variable, but there may be one, or more than two, and with any "
            "names. Take them all from `variables`.",
            {".subs(values)": ".subs({sp.Symbol('u'): point[0], sp.Symbol('v'): point[1]})"},
            error="out of range",
        ),
        Mistake(
            "lists passed to subs",
            "`subs` cannot take one list of symbols and one of numbers. Pair them up first.",
            {".subs(values)": ".subs(variables, point)"},
        ),
        Mistake(
            "return inside the loop",
            "You return only the first slope. Is your `return` inside the loop?",
            {"in variables]": "in variables[:1]]"},
        ),
        Mistake(
            "slopes cut to integers",
            "Your slopes have lost their decimals. Do not use `int`, or an array of integers.",
            {SLOPE: f"int({SLOPE})"},
        ),
    ],
)
