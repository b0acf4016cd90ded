"""Assignments of our own in other tools' formats, and submissions written in their notebooks."""

import json
from textwrap import dedent


def make_cell(cell_type, source, **metadata):
    cell = {"cell_type": cell_type, "source": dedent(source).strip("\n"), "metadata": metadata}
    return cell | ({"outputs": [], "execution_count": None} if cell_type == "code" else {})


def make_code(source, output=None, **metadata):
    """Return a code cell. With `output`, it has been run, and "" means that it showed nothing."""
    cell = make_cell("code", source, **metadata)
    if output is not None:
        cell["execution_count"] = 1
    if output:
        result = {"output_type": "execute_result", "execution_count": 1, "metadata": {}}
        cell["outputs"] = [result | {"data": {"text/plain": output}}]
    return cell


def make_text(source, **metadata):
    return make_cell("markdown", source, **metadata)


def write_notebook(path, cells):
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernelspec}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 2}))
    return path


def make_block(name, *cells, config=""):
    begin = make_cell("raw", f"# BEGIN {name}\n{config}")
    return [begin, *cells, make_cell("raw", f"# END {name}")]


def make_question(config, text, solution_cells, test_cells=(), prompt_cells=()):
    cells = [make_text(text)]
    cells += make_block("PROMPT", *prompt_cells) if prompt_cells else []
    cells += make_block("SOLUTION", *solution_cells)
    cells += make_block("TESTS", *test_cells) if test_cells else []
    return make_block("QUESTION", *cells, config=config)


def add_test_config(config, source):
    return f'""" # BEGIN TEST CONFIG\n{config}\n""" # END TEST CONFIG\n{source}'


def write_otter_master(directory):
    """Write a master with OK-format tests and every way of giving points. They total 15."""
    config = "files: [data]\nautograder_files: [key.txt]\ngenerate: {seed: 7}\nexport_cell: false"
    clip = """
        def clip(values, limit):
            # BEGIN SOLUTION
            return [min(value, limit) for value in values]
            # END SOLUTION
    """
    spread = '''
        low = min(readings) # SOLUTION NO PROMPT
        # BEGIN SOLUTION NO PROMPT
        spread = max(readings) - low
        # END SOLUTION
        """ # BEGIN PROMPT
        spread = ...
        """; # END PROMPT
    '''
    cells = [
        make_cell("raw", f"# ASSIGNMENT CONFIG\n{config}"),
        make_text("# Readings"),
        make_code("import random\nreadings = list(map(int, open('data/readings.txt')))"),
        make_code("## Ignore ##\nprint('a note for the staff')"),
        *make_question(
            "name: q1\npoints: 4",
            "Write `clip`.",
            [make_code(clip)],
            [
                make_code("clip([1, 5], 3)", "[1, 3]"),
                make_code(add_test_config("points: 2\nhidden: true", "clip([-9], 3)"), "[-9]"),
                make_code("readings = readings[:1]\nassert clip(readings, 0) == [0]", ""),
            ],
        ),
        *make_question(
            "name: q2\npoints: [1, 2]",
            "Set `total` to the sum of the readings.",
            [make_code("total = sum(readings) # SOLUTION\nchecked = True # IGNORE", "20")],
            [
                make_code("'total' in vars() and total != 0", "True"),
                make_code("# HIDDEN\ntotal == int(open('key.txt').read())", "True"),
            ],
        ),
        make_code("total = None  # A later cell reuses the name."),
        *make_question(
            "name: q3\npoints: 3\nall_or_nothing: true",
            "Set `spread`.",
            [make_code(spread)],
            [make_code("spread > 0", "True"), make_code("# HIDDEN\nspread", "7")],
        ),
        *make_question(
            "name: q4\npoints: {each: 2}\ncheck_cell: false",
            "Draw `roll` with `random.randint`, from 1 to 1000.",
            [make_code("random.seed(7) # SEED\nroll = random.randint(1, 1000) # SOLUTION")],
            [make_code("1 <= roll <= 1000", "True"), make_code("# HIDDEN\nroll", "332")],
        ),
        *make_question(
            "name: q5",
            "Set `count`.",
            [make_code("count = len(readings) # SOLUTION")],
            [make_code("count > 0", "True"), make_code("# HIDDEN\ncount", "4")],
        ),
        *make_question(
            "name: q6\nmanual: true\npoints: 2",
            "Why clip?",
            [make_text("A faulty sensor would dominate the mean.")],
        ),
    ]
    (directory / "data").mkdir(parents=True)
    (directory / "data" / "readings.txt").write_text("2\n9\n5\n4\n")
    (directory / "key.txt").write_text("20")
    (directory / "notes.txt").write_text("For the staff.")
    return write_notebook(directory / "readings.ipynb", cells)


def write_exception_based_master(directory):
    first_test = "def test_sign(sign):\n    assert sign(-3) == -1\n\ntest_sign(sign) # IGNORE"
    second_test = "def test_zero(env):\n    assert env['sign'](0) == 0"
    cells = [
        make_cell("raw", "# ASSIGNMENT CONFIG\ntests: {ok_format: false}\nexport_cell: false"),
        *make_question(
            "name: sign",
            "Write `sign`.",
            [make_code("def sign(x):\n    return (x > 0) - (x < 0) # SOLUTION")],
            [
                make_code(add_test_config("points: 1", first_test), ""),
                make_code(add_test_config("points: 2.5\nhidden: true", second_test), ""),
            ],
        ),
    ]
    return write_notebook(directory / "sign.ipynb", cells)


def make_old_nbgrader_cells():
    """Return a notebook without a schema version. Its tests have 6 points."""
    median = """
        def median(values):
            ### BEGIN SOLUTION
            ordered = sorted(values)
            return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
            ### END SOLUTION
    """
    hidden_test = """
        assert median([1, 2, 3]) == 2
        ### BEGIN HIDDEN TESTS
        assert median([4, 1, 3, 2]) == 2.5
        ### END HIDDEN TESTS
    """

    def make_test(source, grade_id, points):
        return make_code(source, nbgrader={"grade": True, "grade_id": grade_id, "points": points})

    return [
        make_text("# Medians"),
        make_code(median, nbgrader={"solution": True, "grade_id": "median"}),
        make_test("assert median([5]) == 5\n'fine'", "single", "1"),
        make_test(hidden_test, "even", 3),
        make_test("(median([1, 9]) == 5) + 1.0 * (median([9, 1, 2]) == 2)", "partial", 2),
        make_text("Why not the mean?"),
        make_text(
            "One outlier moves the mean.",
            nbgrader={"solution": True, "grade": True, "grade_id": "why", "points": 1},
        ),
    ]


def write_answers(student_notebook, answers):
    """Return `student_notebook`, where each key of `answers` selects a cell to replace."""
    notebook = json.loads(student_notebook.read_bytes())
    for text, source in answers.items():
        (cell,) = [cell for cell in notebook["cells"] if text in "".join(cell["source"])]
        cell["source"] = source
    return notebook
