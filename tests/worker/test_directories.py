"""Tests of `walk_directory`."""

import pytest

from gdutils.directories import walk_directory


def test_the_walk_is_breadth_first_and_skips_links_and_pruned_or_removed_directories(tmp_path):
    for name in ("b/c/deep", "a/file", "pruned/file", "z"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to("a")
    (tmp_path / "removed").mkdir()
    names = []
    for name, _ in walk_directory(tmp_path, lambda name: name != "pruned"):
        names.append(name)
        if name == "z":
            (tmp_path / "removed").rmdir()
    assert names == ["a", "b", "link", "pruned", "removed", "z", "a/file", "b/c", "b/c/deep"]
    assert "link/file" in dict(walk_directory(tmp_path, follow_links=True))


def test_a_missing_root_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        list(walk_directory(tmp_path / "missing"))
