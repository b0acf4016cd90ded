"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

LabArgument = Annotated[
    str, typer.Argument(metavar="LAB", help="A lab, such as 02_linear_regression.")
]
DirectoryArgument = Annotated[Path, typer.Argument(metavar="DIR")]
