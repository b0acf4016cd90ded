from autograder.spec import Exercise, Mistake
from autograder.specs.shared.momentum import RECORD, VELOCITY_SLIPS, path_slips, rolls

LOOKAHEAD = "gradient(w + beta * v)"

exercise = Exercise(
    cases=rolls,
    forbid_mutation=True,
    hints=[
        "Start from your momentum loop. Only the place where the gradient is measured changes.",
        "The look-ahead point is built from the old velocity. Use it for the gradient and for "
        "nothing else: w itself has not moved yet.",
    ],
    mistakes=[
        Mistake(
            "no look-ahead",
            "Your path is that of ordinary momentum. Measure the gradient at the look-ahead point.",
            {LOOKAHEAD: "gradient(w)"},
        ),
        Mistake(
            "looks behind",
            "You look behind the ball. The velocity already points the way that it is going.",
            {LOOKAHEAD: "gradient(w - beta * v)"},
        ),
        Mistake(
            "looks too far",
            "You look ahead by the whole velocity, but only the share beta of it is kept.",
            {LOOKAHEAD: "gradient(w + v)"},
        ),
        Mistake(
            "alpha in the look-ahead",
            "Alpha does not belong in the look-ahead point. It is in the velocity already.",
            *({LOOKAHEAD: f"gradient(w + {factor} * v)"} for factor in ("alpha", "alpha * beta")),
        ),
        Mistake(
            "look-ahead added to the gradient",
            "You add the look-ahead to the gradient. It belongs in the point at which the "
            "gradient is measured, inside the brackets.",
            {LOOKAHEAD: "gradient(w) + beta * v"},
        ),
        Mistake(
            "steps from the look-ahead point",
            "You move to the look-ahead point and then add the whole new velocity, so the old one "
            "counts twice. Step from w.",
            {f"g = {LOOKAHEAD}": "w = w + beta * v\n        g = gradient(w)"},
        ),
        Mistake(
            "look-ahead points recorded",
            "Your path holds the look-ahead points, as some libraries' versions do. This task "
            "asks for the points w.",
            {RECORD: "path.append(w + beta * v)"},
        ),
        *VELOCITY_SLIPS,
        *path_slips("w = w +", LOOKAHEAD),
    ],
)
