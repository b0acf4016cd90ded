"""Two monkey patches to how nbgrader locates and creates a gradebook.

The other patches are in `nbgrader_integration`. These two are here because `open_course` needs them
even if the config does not call `configure`, and `course` may not import that higher layer.
"""

import shutil
from pathlib import Path

from nbgrader import api
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import URL


def _build_default_url(coursedir: CourseDirectory) -> str:
    """Return the URL of gradebook.db, with the special characters of its path escaped."""
    path = Path(coursedir.root, "gradebook.db")
    # nbgrader's own URL ends at a `?`, and has made a gradebook there, outside the course.
    truncated_path = Path(str(path).partition("?")[0])
    if not path.exists() and truncated_path.is_file() and _is_sqlite_file(truncated_path):
        shutil.copy(truncated_path, path)
    return URL.create("sqlite", database=str(path)).render_as_string()


def _is_sqlite_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def _read_schema_version() -> str:
    """Return nbgrader's schema version without running `alembic`, which is slow and needs PATH."""
    from alembic.script import ScriptDirectory

    return str(ScriptDirectory(ALEMBIC_DIR).get_current_head())


def patch_database_setup() -> None:
    """Replace nbgrader's default database URL and its lookup of the schema version."""
    # The default of `c.CourseDirectory.db_url` cannot be set in a config, before the root is.
    CourseDirectory._db_url_default.func = _build_default_url  # noqa: SLF001
    api.get_alembic_version = _read_schema_version
