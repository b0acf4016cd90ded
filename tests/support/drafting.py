"""Helpers that draft specs for a lab made of answers and tests, and draw their cases."""

from textwrap import dedent

import numpy as np

from autograder.importing.drafting import draft_specs
from support.jobs import make_code_cell, make_nbgrader_cell, make_test_cell


def make_lab_cells(*sources, setup="import numpy as np"):
    """Return a setup cell, and then an answer cell and a test cell for each two `sources`."""
    cells = [make_code_cell(setup)]
    for i, source in enumerate(dedent(source).strip() for source in sources):
        if i % 2:
            cells.append(make_test_cell(f"test_{i}", source))
        else:
            cells.append(make_nbgrader_cell(f"answer_{i}", source, solution=True))
    return cells


def draft_lab(*sources, files=None, reserved_names=(), **options):
    """Return the drafts by name, and the reasons for the functions that have none."""
    result = draft_specs(make_lab_cells(*sources, **options), files or {}, reserved_names)
    return {draft.name: draft for draft in result.drafts}, result.skipped


def load_draft(draft):
    namespace = {}
    exec(draft.spec_source, namespace)
    return namespace


def draw_arguments(draft, count=60):
    """Return the arguments of `count` calls of the draft's first form."""
    rng, draw_call = np.random.default_rng(0), load_draft(draft)["draw_call"]
    return [draw_call(rng).args for _ in range(count)]


def list_case_arguments(draft, draw_count=40):
    """Return the arguments of every case, drawn or recorded, for `draw_count` seeds."""
    cases = load_draft(draft)["cases"]
    return [call.args for seed in range(draw_count) for call in cases(np.random.default_rng(seed))]
