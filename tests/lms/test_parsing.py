"""Property tests of the parsers of filenames, timestamps and CSV tables."""

import csv
import io
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.lms_downloads import format_csv

from autograder.lms.archives import ArchiveMember, ExtractionQuota
from autograder.lms.download_parser import parse_download
from autograder.lms.registry import GRADE_FILE_NAMES
from autograder.lms.submission_store import ExtractedSubmission
from autograder.lms.users import LmsUser
from autograder.utils.csv_table import CsvTable, escape_formula, normalize_id, parse_number
from autograder.utils.errors import UserError
from gdutils.notebook.limits import Limits

NAMES = st.text("abzéñ李',._ -", max_size=12).map("é{}z".format)
FILENAMES = st.text("ab019_ ()-", max_size=15).map("a{}.ipynb".format)
TIMES = st.datetimes(datetime(2001, 1, 1), datetime(2099, 1, 1)).map(
    lambda time: time.replace(second=0, microsecond=0)
)
CELLS = st.text(st.sampled_from('ab é,;\t"\n=1'), max_size=6)


def make_member(path, content=b""):
    return ArchiveMember(path, len(content), lambda: content)


@given(
    NAMES,
    st.integers(1, 10**9),
    FILENAMES,
    TIMES,
    st.sampled_from(list(GRADE_FILE_NAMES)),
    st.booleans(),
)
def test_generated_filenames_round_trip(name, number, filename, time, lms, is_flat):
    name = name.replace(" ", "") if lms == "Canvas" else name
    time_text = f"{time:%b} {time.day}, {time.year} {int(f'{time:%I}')}{time:%M %p}"
    stem = f"Lab_1_{number}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
    path = {
        "Canvas": f"{name}{'_LATE' * is_flat}_{number}_5_{filename}",
        "Moodle": f"{name}_{number}_assignsubmission_file{'_' if is_flat else '/'}{filename}",
        "Blackboard": f"{stem}_{filename}",
        "Brightspace": f"{number}-7 - {name} - {time_text}{' - ' if is_flat else '/'}{filename}",
    }[lms]
    members = [make_member(f"outer/{path}")]
    if lms == "Blackboard":
        members.append(make_member(f"{stem}.txt", f"Name: {name} ({number})\n".encode()))
    download = parse_download(members)
    (attempt,) = download.submissions[LmsUser(str(number), name)]
    assert (download.lms.name, attempt.files[0][0]) == (lms, filename)
    assert attempt.time == (time if lms in ("Blackboard", "Brightspace") else None)
    assert attempt.is_late == (is_flat if lms == "Canvas" else None)


@given(st.lists(st.text(st.sampled_from("aA./\\ :\0é"), min_size=1, max_size=8), max_size=8))
def test_extracted_paths_are_unique_and_relative(names):
    files = ExtractedSubmission(
        [(name, make_member(name)) for name in names], Limits(), ExtractionQuota()
    ).files
    folded_paths = {name.casefold() for name in files}
    assert len(folded_paths) == len(files)
    for name in folded_paths:
        assert not {"", ".", ".."} & set(name.split("/")) and not set(name) & set("\\:\0")
        assert not any(other_path.startswith(f"{name}/") for other_path in folded_paths)


@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    CELLS,
)
def test_csv_table_changes_only_the_cell_that_is_set(
    tmp_path_factory, rows, separator, encoding, quoting, new_value
):
    rows = [["Key", "B", "C"], ["é", "", ""], *rows]  # ASCII alone would not show the encoding.
    content = format_csv(rows, separator, quoting=quoting, lineterminator="\r\n").encode(encoding)
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    path.write_bytes(content)
    table = CsvTable(path, "a sheet", lambda row, next_row: row[0] == "Key")
    assert table.to_bytes() == content
    table.set_cell(table.rows[0], 1, new_value)
    rows[1][1] = new_value
    text = io.StringIO(table.to_bytes().decode(encoding), newline="")
    assert list(csv.reader(text, delimiter=separator)) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "lacks the headings"),
        (b"PK\x03\x04", "Save it as CSV"),
        (b"Key,B\nDoe, Jane,1\n", "Row 2 .* more cells"),
        (b'Key,B\n"Doe,1\n', "Row 2 .* not closed"),
        (b"Key,B" + b"\n" * 200_000, "over 100,000 rows"),
    ],
    ids=range(5),
)
def test_malformed_csv_is_rejected(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        CsvTable(tmp_path / "a.csv", "a sheet", lambda row, next_row: row[0] == "Key")


@given(st.integers(1, 10**8))
def test_spreadsheet_formatted_numbers_and_ids_are_parsed(number):
    for cell in (f"{number}.0", f"{number:,}", f"00{number}", f'="{number}"', f"'{number}"):
        assert normalize_id(cell) == str(number)
    for cell in (f"{number:,}.50", f"{number},5", f"{number:_},50".replace("_", ".")):
        assert parse_number(cell) == number + 0.5


@given(st.text("=+-@; \tab", max_size=8))
def test_escaped_text_never_starts_a_formula(text):
    cells = escape_formula(text).replace("\t", ";").split(";")
    assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)
    assert escape_formula(text).replace("'", "") == text
