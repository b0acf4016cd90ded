"""Test the limit on a workbook's uncompressed size."""

import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from autograder.utils import workbook
from autograder.utils.errors import UserError


def test_workbook_over_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_MB", 1)
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**21)
    with pytest.raises(UserError, match="unpacks to more than 1 MB"):
        workbook.convert_workbook_to_csv(Path("sheet.xlsx"), file.getvalue())
