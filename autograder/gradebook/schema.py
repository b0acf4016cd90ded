"""The tables that gdlabs adds to nbgrader's gradebook.db, so that one transaction writes both.

A `cell` is `notebook/grade_id`, and `data` is the JSON of a `JsonFormat`. A change to a table needs
a migration in migrations.py.
"""

from nbgrader.api import Assignment, Gradebook
from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Float,
    Integer,
    Interval,
    MetaData,
    String,
    Table,
    Text,
    inspect,
    update,
)

METADATA = MetaData()
SCHEMA_VERSION = Table("gdlabs_schema", METADATA, Column("version", Integer, nullable=False))
RECORDS = Table(
    "gdlabs_record",
    METADATA,
    Column("submission_id", String(32), primary_key=True),
    Column("data", Text, nullable=False),
)
EXTENSIONS = Table(
    "gdlabs_extension",
    METADATA,
    Column("submission_id", String(32), primary_key=True),
    Column("due", DateTime, nullable=False),
    Column("length", Interval),
)
CREDIT_RULES = Table(
    "gdlabs_credit_rule",
    METADATA,
    Column("lab", String(128), nullable=False),
    Column("cell", String(260), nullable=False),
    Column("cause", Text, nullable=False),
    Column("share", Float(53), nullable=False),
    Column("comment", Text, nullable=False),
)
RUBRIC_ITEMS = Table(
    "gdlabs_rubric_item",
    METADATA,
    Column("lab", String(128), primary_key=True),
    Column("cell", String(260), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("points", Float(53), nullable=False),
    Column("sentence", Text, nullable=False),
    Column("removed", Boolean, nullable=False),
)
RUBRIC_SELECTIONS = Table(
    "gdlabs_rubric_ticks",
    METADATA,
    Column("submission_id", String(32), primary_key=True),
    Column("cell", String(260), primary_key=True),
    Column("data", Text, nullable=False),
)
SHEET_ROWS = Table(
    "gdlabs_sheet_row",
    METADATA,
    Column("lab", String(128), primary_key=True),
    Column("id", String(32), primary_key=True),
    Column("data", Text, nullable=False),
)


def has_table(gradebook: Gradebook, table: Table) -> bool:
    """Return whether `table` exists, which it may not before the gradebook is migrated."""
    return inspect(gradebook.db.connection()).has_table(table.name)


def acquire_write_lock(gradebook: Gradebook, lab: str) -> None:
    """Block other writers until the next commit or rollback, by an update that changes nothing."""
    table = Assignment.__table__
    gradebook.db.flush()
    gradebook.db.execute(update(table).where(table.c.name == lab).values(name=lab))
