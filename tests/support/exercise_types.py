"""Build one exercise of any type in this process, and check answers to it as a notebook would."""

import json
import textwrap
from contextlib import suppress
from dataclasses import dataclass
from unittest.mock import patch

from autograder.authoring.build import BuildInputs, build_suite
from autograder.authoring.lab import Lab, create_lab, run_cell
from gdutils.checking.loader import deserialize_suite, serialize_suite
from gdutils.checking.models import TestSuite
from gdutils.diagnostics.fault_localization import localizer
from gdutils.interactive.result_cache import diagnose_answer
from gdutils.notebook.cells import Cell

NAME = "task"
STUB = "raise NotImplementedError()"


@dataclass(frozen=True)
class BuiltExercise:
    lab: Lab
    suite: TestSuite  # As read back from its case file.
    warnings: list[str]

    @property
    def case_file(self):
        return json.dumps(serialize_suite(self.suite))

    def run_cells(self, *sources):
        """Run the given cell and `sources`, and return the namespace and all the cells."""
        cells = [self.lab.cells[0].source, *(textwrap.dedent(text).strip() for text in sources)]
        namespace = {"__name__": "__main__"}
        for source in cells:
            with suppress(NotImplementedError, SyntaxError):
                run_cell(source, namespace)
        return namespace, cells

    def check(self, *sources, has_search=False):
        """Return the CheckResult. The search for a line, which is slow, needs `has_search`."""
        namespace, cells = self.run_cells(*sources)
        value = eval(self.lab.locations[NAME].expression, namespace)
        with patch.object(localizer, "WORK_BUDGET", localizer.WORK_BUDGET * has_search):
            return diagnose_answer(self.suite, value, namespace, cells)


def build_exercise(directory, solution, expression, fields="", calls="", given="", stub=STUB):
    """Build an exercise. `calls` is an expression for one Call, which may use `rng` and `n`."""
    spec = "import numpy as np\nfrom autograder.spec import *\n"
    if calls:
        spec += f"def cases(rng):\n    for n in (3, 4, 6):\n        yield {calls}\n"
        fields = f"cases=cases, {fields}"
    spec_directory = directory / f"specs{len(list(directory.iterdir()))}"
    spec_directory.mkdir()
    (spec_directory / f"{NAME}.py").write_text(f"{spec}exercise = Exercise({fields})\n")
    setup = f"import numpy as np\nfrom gdutils import check\n{textwrap.dedent(given)}".strip()
    cells = [
        Cell("code", setup, nbgrader_metadata={"grade_id": "given", "locked": True}),
        Cell(
            "code",
            textwrap.dedent(solution).strip(),
            nbgrader_metadata={"grade_id": NAME, "solution": True},
        ),
        Cell(
            "code",
            f'check("{NAME}", {expression})',
            nbgrader_metadata={"grade_id": "test", "grade": True, "points": 1},
        ),
    ]
    lab = create_lab("own", cells, spec_directory)
    suite, warnings = build_suite(lab, NAME, BuildInputs({NAME: textwrap.dedent(stub).strip()}))
    suite = deserialize_suite(json.loads(json.dumps(serialize_suite(suite))))
    return BuiltExercise(lab, suite, warnings)
