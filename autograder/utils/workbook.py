"""Read a spreadsheet workbook (.xlsx, .xls, .ods) as CSV."""

import csv
import io
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook

from autograder.utils.errors import UserError
from gdutils.notebook.limits import MB

MAX_UNPACKED_MB = 200


def convert_workbook_to_csv(path: Path, content: bytes) -> bytes:
    """Concatenate all worksheets of the workbook `content` as CSV. `path` is for messages."""
    buffer = io.StringIO()
    try:
        if _compute_unpacked_size(content) > MAX_UNPACKED_MB * MB:
            raise UserError(f"{path} unpacks to more than {MAX_UNPACKED_MB} MB. Save it as CSV.")
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                csv.writer(buffer).writerows(sheet.to_python(skip_empty_area=False))
    except (CalamineError, BadZipFile) as error:
        raise UserError(f"{path} cannot be read as a workbook ({error}). Save it as CSV.") from None
    return buffer.getvalue().encode("utf-8-sig")


def _compute_unpacked_size(content: bytes) -> int:
    if not is_zipfile(file := io.BytesIO(content)):
        return len(content)
    return sum(member.file_size for member in ZipFile(file).infolist())
