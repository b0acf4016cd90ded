from collections.abc import Iterator

import numpy as np

from autograder.spec import Call, Exercise, Mistake, Rng, between


def generate_cases(rng: Rng) -> Iterator[Call]:
    calls = []
    # Each row gives the first move's sign, the last move's length over the first's, whether the
    # moves alternate, and how many there are. The positions keep their sign unless they run away,
    # and start anywhere, so that a path that lies near a public one need not share its verdict.
    for description, sign, growth, alternate, count in (
        ("", -1, 0.2, False, 3),
        ("", 1, 0.3, True, 2),
        ("", -1, 1.0, True, 3),
        ("", 1, 1.0, True, 2),
        ("", 1, 4.0, True, 3),
        ("a run that crawls", -1, 0.96, False, 4),
        ("a bounce that grows by less than a tenth", 1, 1.06, True, 4),
        ("a bounce that shrinks by less than a tenth", -1, 0.94, True, 5),
        ("a bounce that grows slowly", -1, 1.15, True, 6),
        ("a bounce that shrinks slowly", 1, 0.85, True, 6),
        ("a run that speeds away in one direction", -1, 3.0, False, 4),
    ):
        factor = growth ** (1 / (count - 1)) * (-1 if alternate else 1)
        moves = sign * between(rng, 2, 3) * factor ** np.arange(count)
        path = np.round(np.cumsum([between(rng, 5, 60), *moves]), 2)
        calls.append(Call(description, path=path if count % 2 else path.tolist()))
    for description, positions in (
        ("a run that falls into a bounce", (0, 2, 4, 2)),
        ("a run that turns once and goes on", (2, 0, 2, 4)),
        ("a run that settles after a long second move", (0, 1, 4, 3.5)),
        ("a small bounce", (0, 0.02, 0, 0.02)),
        ("a run of small, equal moves", (0, 0.02, 0.04)),
        ("a run that never moves", (0, 0, 0)),
        ("a run whose first move is zero", (0, 0, 2)),
    ):
        calls.append(
            Call(description, path=np.round(np.add(positions, between(rng, 1, 5)), 2).tolist())
        )
    for description, path in generate_overflowing_paths(rng):
        calls.append(Call(description, path=path))
    back = np.round(np.add((0, 2, np.nan, 3, 3.5), between(rng, 1, 5)), 2)
    calls.append(Call("a path with nan before its end", path=back))
    # In a fixed order, the three words could be recited without looking at the paths.
    yield from (calls[i] for i in rng.permutation(len(calls)))


def generate_overflowing_paths(rng: Rng) -> Iterator[tuple[str, np.ndarray]]:
    for description, step in (
        ("a run that overflows to nan", lambda w: w - w**3),
        ("a run that overflows to inf", lambda w: w + w**3),
        ("a run that overflows to -inf", lambda w: w - w**4),
        ("a run that reaches nan without inf", lambda w: w + w**4 - w**3),
    ):
        path = [np.float64(rng.integers(2, 9) * 1e15)]
        with np.errstate(all="ignore"):
            for _ in range(4):
                path.append(step(path[-1]))
        yield description, np.array([float(f"{w:.3g}") for w in path])


NOT_FINITE, TURNS = "not np.all(np.isfinite(path))", "moves[-1] * moves[-2] < 0"
LENGTHS = "abs(moves[0]), abs(moves[-1])"

exercise = Exercise(
    cases=generate_cases,
    forbid_mutation=True,
    hints=[
        "Deal with overflow first, before any comparison. `np.isfinite(path)` gives True or False "
        "for each position, and `np.all` says whether all are True.",
        "You need three moves: the first, the last, and the one before the last. `path[-1]` is the "
        "last position, `path[-2]` the one before, and `abs` gives a length.",
        "What is the sign of the product of two moves that go in opposite directions?",
    ],
    mistakes=[
        Mistake(
            "overflow not tested",
            "You miss runs that have overflowed. Their last move is `nan`, and `<`, `>` and `==` "
            "are all False for `nan`. Test first whether every position is finite.",
            {NOT_FINITE: "False"},
            {NOT_FINITE: "not np.any(np.isfinite(path))"},
        ),
        Mistake(
            "nan missed",
            "You catch `inf` but can miss `nan`. It is not infinite, not large, and not even equal "
            "to itself. Ask whether each position is finite.",
            {NOT_FINITE: "np.any(np.isinf(path))"},
            {NOT_FINITE: "np.isinf(path[-1])"},
        ),
        Mistake(
            "inf missed",
            "You catch `nan` in the path, but not `inf` or `-inf`. Ask whether each position is "
            "finite.",
            {NOT_FINITE: "np.any(np.isnan(path))"},
        ),
        Mistake(
            "-inf missed",
            "You catch `inf` but can miss `-inf`. Ask whether each position is finite.",
            {NOT_FINITE: "np.any(np.isnan(path)) or np.inf in path"},
            {NOT_FINITE: "np.inf in path"},
        ),
        Mistake(
            "finite test reversed",
            "You call every ordinary run diverging. `np.isfinite` is True for the numbers that "
            "have not overflowed.",
            {NOT_FINITE: "np.all(np.isfinite(path))"},
        ),
        Mistake(
            "power of a huge Python float",
            "`**` on a huge Python float raises OverflowError. Rule out the runs that have "
            "overflowed before you do any arithmetic, and use `abs` for a length.",
            {f"if {NOT_FINITE}": f"[float(w) ** 2 for w in path]\n    if {NOT_FINITE}"},
            error="range|too large",
        ),
        Mistake(
            "other words",
            'Your verdicts are right, but the words must be exactly "converging", "oscillating" '
            'and "diverging".',
            *(
                {"def classify_run": f"classify_run = lambda path: word(path).{change}\ndef word"}
                for change in ("title()", "replace('ing', 'es')", "replace('ing', 'ed')")
            ),
        ),
        Mistake(
            "lists subtracted",
            "`path` may be a plain list, and Python cannot subtract one list from another. Make an "
            "array of it first, or subtract single positions.",
            {"np.diff(path)": "path[1:] - path[:-1]"},
            error="'list' and 'list'",
        ),
        Mistake(
            "array used as a condition",
            "An `if` needs one True or False, and you give it one for each entry of an array. "
            "Combine them with `np.all` or `np.any`.",
            {NOT_FINITE: "not np.isfinite(path)"},
            error="truth value",
        ),
        Mistake(
            "signed moves compared",
            "You compare moves with their signs. A move of -8 is longer than a move of 2.",
            {LENGTHS: "moves[0], moves[-1]"},
            {LENGTHS: "abs(moves[0]), moves[-1]"},
            {LENGTHS: "moves[0], abs(moves[-1])"},
        ),
        Mistake(
            "positions for moves",
            "You compare positions where the rules compare moves. A move is a position minus the "
            "one before it, and the bottom need not be at zero.",
            {"np.diff(path)": "path"},
            {LENGTHS: "abs(path[0]), abs(path[-1])"},
        ),
        Mistake(
            "sign changes of the position",
            "You miss runs that bounce to and fro without crossing zero. Look at the directions of "
            "the last two moves, not the signs of the positions.",
            {TURNS: "path[-1] * path[-2] < 0"},
        ),
        Mistake(
            "compared with the move before",
            "You compare the last move's length with the one just before it, and so miss slow "
            "changes. Compare it with the first move.",
            {"abs(moves[0])": "abs(moves[-2])"},
        ),
        Mistake(
            "direction not tested",
            "You call a run oscillating although its last two moves go the same way. Rule 2 has "
            "two conditions.",
            {f"{TURNS} and ": ""},
        ),
        Mistake(
            "direction test reversed",
            "You call a run oscillating when its last two moves go the same way. Moves in opposite "
            "directions have opposite signs.",
            {TURNS: "moves[-1] * moves[-2] > 0"},
        ),
        Mistake(
            "one direction tested",
            "You look at the direction of one move. A bounce can end either way: compare the last "
            "two moves with each other.",
            {TURNS: "moves[-1] < 0"},
            {TURNS: "moves[-2] < 0"},
            {TURNS: "moves[-1] < 0 < moves[-2]"},
            {TURNS: "moves[-2] < 0 < moves[-1]"},
        ),
        Mistake(
            "fixed length",
            "You compare the last move with a fixed length. The 1.1 and the 0.9 are factors, for "
            "the length of the first move.",
            {"1.1 * first": "1.1"},
            {"0.9 * first": "0.9"},
            {"1.1 * first": "1.1", "0.9 * first": "0.9"},
        ),
        Mistake(
            "length test reversed",
            "One of your comparisons of lengths points the wrong way. Both rules ask whether the "
            "last move is longer than something.",
            {"last > 1.1": "last < 1.1"},
            {"last > 0.9": "last < 0.9"},
        ),
        Mistake(
            "wrong pair of directions",
            "You test the directions of the wrong moves. Rule 2 looks at the last two only.",
            {TURNS: "moves[-1] * moves[0] < 0"},
            {TURNS: "moves[0] * moves[1] < 0"},
            {TURNS: "np.any(moves[1:] * moves[:-1] < 0)"},
        ),
        Mistake(
            "every zigzag oscillates",
            "You call a zigzag oscillating even when it is dying away. Rule 2 needs both of its "
            "conditions.",
            {" and last > 0.9 * first": ""},
            {"0 and last": "0 or last"},
        ),
        Mistake(
            "no margin",
            "You leave no room for a bounce that grows or shrinks a little. Use the factors 1.1 "
            "and 0.9 from the rules.",
            {"1.1 * ": ""},
            {"0.9 * ": ""},
            {"1.1 * ": "", "0.9 * ": ""},
        ),
        Mistake(
            "rules in the other order",
            "You call a growing zigzag oscillating. Rule 1 comes first.",
            {"last > 1.1 * first": f"last > 1.1 * first and not {TURNS}"},
        ),
        Mistake(
            "standing still diverges",
            "You call a run that never moves diverging, but 0 is not more than 1.1 times 0.",
            {"last > 1.1": "last >= 1.1"},
        ),
        Mistake(
            "divides by a move of zero",
            "You divide by a move, which is zero in a run that never moves. Multiply on the other "
            "side of the comparison instead.",
            {"last > 1.1 * first": "float(last) / float(first) > 1.1"},
            error="division",
        ),
    ],
)
