"""The paths of the package's data, in a checkout and in an installed wheel."""

from pathlib import Path

import gdutils

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
GDUTILS_DIRECTORY = Path(gdutils.__file__).resolve().parent
IS_CHECKOUT = not (PACKAGE_DIRECTORY / "labs").is_dir()
_DATA_DIRECTORY = PACKAGE_DIRECTORY.parent if IS_CHECKOUT else PACKAGE_DIRECTORY
SOLUTIONS_DIRECTORY = _DATA_DIRECTORY / "solutions"
LABS_DIRECTORY = _DATA_DIRECTORY / "labs"
CONSTRAINTS_PATH = _DATA_DIRECTORY / "constraints.txt"
SPECS_DIRECTORY = PACKAGE_DIRECTORY / "specs"


def list_shipped_labs() -> list[str]:
    """Return the sorted names of the labs that ship with gdlabs."""
    return sorted(path.stem for path in SOLUTIONS_DIRECTORY.glob("[0-9]*.py"))
