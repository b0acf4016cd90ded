from autograder.spec import Exercise, Mistake
from autograder.specs.shared.descent import ONE_AT_A_TIME
from autograder.specs.shared.momentum import ROLL, VELOCITY, VELOCITY_SLIPS, path_slips, rolls

exercise = Exercise(
    cases=rolls,
    forbid_mutation=True,
    hints=[
        "Before the loop you need three things: w, a velocity of zeros, and a path that holds the "
        "start.",
        "Each pass has four stages: the gradient at w, the new velocity, the new w, and recording "
        "it.",
    ],
    mistakes=[
        *VELOCITY_SLIPS,
        Mistake(
            "remembers one gradient",
            "You remember only the last push. Keep a share of the whole velocity, which holds "
            "all the earlier pushes.",
            {VELOCITY: "w, v = w + beta * v, -alpha * g"},
        ),
        Mistake(
            "one parameter at a time",
            ONE_AT_A_TIME,
            {
                f"g = gradient(w)\n        {VELOCITY}\n        {ROLL}": "w = w.copy()\n"
                "        for i in range(len(w)):\n"
                "            v[i] = beta * v[i] - alpha * gradient(w)[i]\n"
                "            w[i] += v[i]"
            },
        ),
        Mistake(
            "looks ahead",
            "You measure the gradient ahead of w. That is the next exercise: here, measure it at "
            "w itself.",
            {"gradient(w)": "gradient(w + beta * v)"},
        ),
        *path_slips("w = w +"),
    ],
)
