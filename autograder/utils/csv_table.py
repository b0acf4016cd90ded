"""Read and edit an instructor's CSV file, preserving every byte outside the edited cells.

The module has its own parser because the csv module discards each cell's quoting and whitespace.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autograder.utils.errors import UserError
from autograder.utils.text import decode_bytes, normalize_name
from gdutils.notebook.limits import MB

MAX_FILE_MB = 20
MAX_ROWS = 100_000
_MAX_HEADER_ROW = 30


@dataclass(eq=False)
class CsvRow:
    """One row of a CSV file. Indexing returns a cell's unquoted text, or "" if it is absent."""

    number: int  # Starts at 1, as in a spreadsheet.
    raw_cells: list[str]
    line_ending: str

    def __getitem__(self, column: int | None) -> str:
        cell = (
            self.raw_cells[column].strip()
            if column is not None and column < len(self.raw_cells)
            else ""
        )
        if len(cell) > 1 and cell[0] == cell[-1] == '"':
            return cell[1:-1].replace('""', '"').strip()
        return cell

    @property
    def cells(self) -> list[str]:
        """The unquoted and stripped text of each cell."""
        return [self[column] for column in range(len(self.raw_cells))]


class CsvTable:
    """A CSV file whose encoding, separator and header row are detected."""

    def __init__(
        self,
        path: Path,
        description: str,
        is_header: Callable[[CsvRow, CsvRow], bool],
        convert: Callable[[bytes], bytes] | None = None,
    ) -> None:
        """Read `path`. `description` names the expected type of file in error messages.

        `is_header` receives a row and the next non-blank row. A workbook is rejected unless
        `convert` converts it to CSV.
        """
        if not path.is_file():
            raise UserError(f"There is no file {path}. Name {description}.")
        if path.stat().st_size > MAX_FILE_MB * MB:
            raise UserError(f"{path} is over the limit of {MAX_FILE_MB} MB. Name {description}.")
        content = path.read_bytes()
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            if not convert:
                raise UserError(f"{path} is a workbook or a zip. Save it as CSV.")
            content = convert(content)
        decoded = decode_bytes(content)
        text = decoded.unicode_markup or ""
        self.path, self.encoding = path, decoded.original_encoding or "utf-8"
        self._bom = "\ufeff" if decoded.detector.sniffed_encoding else ""
        for separator in ",;\t|":
            top_rows = [
                row
                for row in islice(_parse_rows(text, separator), _MAX_HEADER_ROW)
                if any(row.cells)
            ]
            pairs = zip(top_rows, [*top_rows[1:], CsvRow(0, [], "")], strict=False)
            if header := next((row for row, next_row in pairs if is_header(row, next_row)), None):
                break
        else:
            raise UserError(f"{path} lacks the headings of {description}.")
        self.separator, self._all_rows = (
            separator,
            list(islice(_parse_rows(text, separator), MAX_ROWS + 1)),
        )
        if len(self._all_rows) > MAX_ROWS:
            raise UserError(f"{path} has over {MAX_ROWS:,} rows. Delete the empty ones.")
        self.header = self._all_rows[header.number - 1]
        self.has_title = header is not top_rows[0]
        self.headings = [normalize_name(cell) for cell in self.header.cells]
        self.rows = [row for row in self._all_rows[header.number :] if any(row.cells)]
        column_count = len(self.headings)
        for row in self.rows:
            has_unclosed_quote = any(re.fullmatch(r'\s*"[^"]*', cell) for cell in row.raw_cells)
            if has_unclosed_quote or any(row.cells[column_count:]):
                problem = (
                    "a quote that is not closed"
                    if has_unclosed_quote
                    else "more cells than headings"
                )
                raise self.create_row_error(
                    row, f"has {problem}. Fix it, or start from a fresh copy"
                )

    def create_row_error(self, row: CsvRow, message: str) -> UserError:
        """Return a UserError that names `row` and the file, followed by `message`."""
        return UserError(f"Row {row.number} of {self.path} {message}.")

    def find_column(self, *headings: str) -> int | None:
        """Return the index of the first of `headings` that exists, ignoring case and spacing."""
        for heading in headings:
            if self.headings.count(normalize_name(heading)) > 1:
                raise self.create_row_error(
                    self.header, f"has {heading} twice. Delete one of the columns"
                )
            if normalize_name(heading) in self.headings:
                return self.headings.index(normalize_name(heading))
        return None

    def add_column(self, heading: str) -> int:
        """Append an empty column with `heading`, and return its index."""
        column = len(self.headings)
        for row in self._all_rows[self.header.number - 1 :]:
            if len(row.raw_cells) > 1:
                self.set_cell(row, column, heading if row is self.header else "")
        self.headings.append(normalize_name(heading))
        return column

    def set_cell(self, row: CsvRow, column: int, text: str) -> None:
        """Set a cell to `text`, with quotes if it needs them or already had them."""
        row.raw_cells += [""] * (column + 1 - len(row.raw_cells))
        has_special_character = any(
            character in text for character in (self.separator, '"', "\n", "\r")
        )
        needs_quotes = has_special_character or row.raw_cells[column].startswith('"')
        row.raw_cells[column] = '"' + text.replace('"', '""') + '"' if needs_quotes else text

    def to_bytes(self) -> bytes:
        """Return the edited file, in its original encoding."""
        lines = (self.separator.join(row.raw_cells) + row.line_ending for row in self._all_rows)
        return (self._bom + "".join(lines)).encode(self.encoding, "replace")


def _parse_rows(text: str, separator: str) -> Iterator[CsvRow]:
    terminator = rf"{re.escape(separator)}|\r*\n|\r|\Z"
    pattern = rf'( *+"(?:[^"]++|"")*+" *+|[^{re.escape(separator)}\r\n]*+)({terminator})'
    cells: list[str] = []
    row_number = 0
    for match in re.finditer(pattern, text):
        cells.append(match[1])
        if match[2] != separator:
            row_number += 1
            yield CsvRow(row_number, cells, match[2])
            cells = []
        if not match[2]:
            return


def parse_number(cell: str) -> float | None:
    """Parse `cell` or return None. As in Canvas, the last "." or "," is the decimal separator."""
    cell = unicodedata.normalize("NFKC", cell[:40])
    cell = re.sub(r"[.,](?=.*[.,])|[\s'’]", "", cell).replace(",", ".")
    return float(cell) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", cell) else None


def normalize_id(cell: str) -> str:
    """Strip a spreadsheet's number formatting from an integer id. Return other text unchanged."""
    digits = re.sub(r"""^['=]|"|[.,]00?$|[\s.,'’](?=\d{3})""", "", cell)
    return (digits.lstrip("0") or "0") if digits.isdecimal() else cell


def escape_formula(cell: str) -> str:
    """Escape formulas in `cell`, also for a spreadsheet that splits at semicolons or tabs."""
    return re.sub(r'(^|[;\t\r\n])(?=[ "]*[-=+@])', r"\1'", cell)
