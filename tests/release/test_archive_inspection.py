"""An archive that cannot be inspected is withheld from students, and ordinary data is released."""

import gzip
import io
import lzma
import struct
import tarfile
import zlib

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfWriter
from support.courses import append_config
from support.instructor_labs import CORRECT_ANSWER, CUSTOM_LAB, build_release

from autograder.course.directory import open_course
from autograder.distribution.student_package import write_kit
from autograder.release.validation import list_withheld_names
from autograder.utils.files import create_zip

OPAQUE_BYTES = np.random.default_rng(0).bytes(300)  # Simulates compressed or encrypted data.
SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c\x00\x04" + OPAQUE_BYTES
ZSTANDARD = b"\x28\xb5\x2f\xfd" + OPAQUE_BYTES


def make_tar(content):
    file, member = io.BytesIO(), tarfile.TarInfo("member")
    member.size = len(content)
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def make_zip(header_offset, value):
    """Return a zip with the 16-bit field at `header_offset` of its directory entry changed."""
    content = bytearray(create_zip({"member": b"harmless"}))
    struct.pack_into("<H", content, content.index(b"PK\x01\x02") + header_offset, value)
    return bytes(content)


def make_pdf(password=None, attachment=None):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    if attachment:
        writer.add_attachment("attached", attachment)
    if password is not None:
        writer.encrypt(password, "owner")
    return write_to_bytes(writer.write)


def nest_in_zips(content, depth):
    return nest_in_zips(create_zip({"inner": content}), depth - 1) if depth else content


def write_to_bytes(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


UNINSPECTABLE_FILES = {
    "backup.7z": SEVEN_ZIP,
    "backup.tar.zst": ZSTANDARD,
    "seven_zip.csv": SEVEN_ZIP,
    "rar4": b"Rar!\x1a\x07\x00" + OPAQUE_BYTES,
    "rar5": b"Rar!\x1a\x07\x01\x00" + OPAQUE_BYTES,
    "lz4": b"\x04\x22\x4d\x18" + OPAQUE_BYTES,
    "git_bundle": b"# v2 git bundle\n" + OPAQUE_BYTES,
    "openssl": b"Salted__" + OPAQUE_BYTES,
    "gpg": b"\x8c\x0d\x04\x09\x03" + OPAQUE_BYTES,
    "backup.tar.br": OPAQUE_BYTES,
    "encrypted_zip": make_zip(8, 1),
    "zip_of_unknown_method": make_zip(10, 98),
    "truncated_zip": create_zip({"member": OPAQUE_BYTES})[:200],
    "truncated_gzip": gzip.compress(OPAQUE_BYTES)[:200],
    "encrypted_pdf": make_pdf("secret"),
    "seven_zip_in_zip": create_zip({"a": b"harmless", "b": SEVEN_ZIP}),
    "zstandard_in_tar": make_tar(ZSTANDARD),
    "too_deep": nest_in_zips(b"harmless", 12),
}
SOLUTION_FILES = {
    "gzip_in_tar": make_tar(gzip.compress(CORRECT_ANSWER.encode())),
    "zip_after_a_script": b"#!/bin/sh\n" + create_zip({"member": CORRECT_ANSWER.encode() * 9}),
    "zlib": zlib.compress(CORRECT_ANSWER.encode() * 9),
    "lzma": lzma.compress(CORRECT_ANSWER.encode(), lzma.FORMAT_ALONE),
    "pdf_attachment": make_pdf(attachment=gzip.compress(CORRECT_ANSWER.encode())),
    "five_deep": nest_in_zips(CORRECT_ANSWER.encode() * 9, 5),
}
DATA_FILES = {
    "arrays.npz": write_to_bytes(lambda file: np.savez_compressed(file, x=np.arange(99.0))),
    "table.csv.gz": gzip.compress(b"x,y\n1,2\n"),
    "tables.tar.gz": gzip.compress(make_tar(b"x,y\n1,2\n")),
    "table.parquet": b"PAR1" + ZSTANDARD + b"PAR1",
    "arrays.h5": b"\x89HDF\r\n\x1a\n" + zlib.compress(OPAQUE_BYTES),
    "photo.png": write_to_bytes(lambda file: Image.new("L", (9, 9)).save(file, "png")),
    "photo.jpg": write_to_bytes(lambda file: Image.new("L", (9, 9)).save(file, "jpeg")),
    "raw.bin": OPAQUE_BYTES,
    "slides.pdf": make_pdf(),
    "print_protected.pdf": make_pdf(""),
    "text_like_zlib.txt": b"x^2 + y^2",
    "text_like_bzip2.csv": b"BZh,LZIP\n1,2",
    "empty": b"",
}


def write_source_files(root, files):
    for name, content in files.items():
        (root / "source" / CUSTOM_LAB / name).write_bytes(content)
    return {name: root / "source" / CUSTOM_LAB / name for name in files}


def test_uninspectable_containers_are_withheld_and_reported(custom_course, tmp_path):
    write_source_files(custom_course, UNINSPECTABLE_FILES | SOLUTION_FILES | DATA_FILES)
    (custom_course / "release" / CUSTOM_LAB / "added.7z").write_bytes(SEVEN_ZIP)
    append_config(custom_course, "c.Grading.release_anyway = ['ridge/rar5']")
    notices = build_release(custom_course)
    write_kit(tmp_path, open_course(custom_course))
    names = {*UNINSPECTABLE_FILES, *SOLUTION_FILES, *DATA_FILES, "added.7z"}
    for directory in (custom_course / "release" / CUSTOM_LAB, tmp_path / "labs"):
        assert {name for name in names if (directory / name).exists()} == {*DATA_FILES, "rar5"}
    for name in UNINSPECTABLE_FILES.keys() - {"rar5"}:
        assert f"{name} is kept from students, as it cannot be inspected" in notices
    for name in SOLUTION_FILES:
        assert f"{name} is kept from students, as it holds solutions" in notices
    assert "added.7z cannot be inspected (7z format), and was moved" in notices


def test_all_chunks_are_scanned_and_oversized_archives_are_withheld(custom_course, monkeypatch):
    monkeypatch.setattr("autograder.authoring.leak_detection.CHUNK_BYTES", 4000)
    monkeypatch.setattr("autograder.authoring.leak_detection.MAX_UNPACKED_BYTES", 100_000)
    row = b"1,2\n"
    files = {
        f"offset {row_count}": row * row_count + CORRECT_ANSWER.encode() + row * 999
        for row_count in range(980, 1001, 4)
    }
    files |= {"late.gz": gzip.compress(row * 20_000 + CORRECT_ANSWER.encode())}
    files |= {"too large.gz": gzip.compress(row * 30_000)}
    data_files = {"large.csv": row * 30_000, "large.csv.gz": gzip.compress(row * 20_000)}
    paths = write_source_files(custom_course, files | data_files)
    assert list_withheld_names(open_course(custom_course), CUSTOM_LAB, paths) == list(files)


@pytest.mark.long
def test_a_solution_after_200_megabytes_is_found(custom_course):
    content = gzip.compress(b" " * 210 * 2**20 + CORRECT_ANSWER.encode(), 1)
    paths = write_source_files(custom_course, {"padded.gz": content})
    assert list_withheld_names(open_course(custom_course), CUSTOM_LAB, paths) == ["padded.gz"]
