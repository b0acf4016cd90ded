"""The plot functions and explorers of every lab, with inputs, as its test module lists them."""

import runpy
from pathlib import Path

FIGURES, EXPLORERS = {}, {}
for path in sorted((Path(__file__).parents[1] / "labs").glob("test_lab[0-9]*.py")):
    namespace = runpy.run_path(str(path))
    FIGURES |= {f"{path.stem[-2:]} {name}": draw for name, draw in namespace["FIGURES"].items()}
    EXPLORERS |= namespace.get("EXPLORERS", {})


assert FIGURES and EXPLORERS, "no tests/labs/test_labNN.py lists any"


def list_control_changes(explorer):
    """Yield functions that each operate one of the explorer's controls, as a user would."""
    for control in explorer.create_widget().children[0].children:
        if hasattr(control, "click"):
            yield control.click
        elif hasattr(control, "options"):
            for i in range(len(control.options)):
                yield lambda control=control, i=i: setattr(control, "index", i)
        elif isinstance(getattr(control, "value", None), bool):
            yield lambda control=control: setattr(control, "value", not control.value)
        elif hasattr(control, "max"):
            for limit in (control.min, control.max):
                limit = control.base**limit if hasattr(control, "base") else limit
                yield lambda control=control, limit=limit: setattr(control, "value", limit)
