"""The pinned versions in constraints.txt install on every Python that the README names."""

import tomllib
from importlib.metadata import distributions

import pytest
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from support.documentation import CHECKOUT


def read_pinned_versions():
    lines = (CHECKOUT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = (line.split("==") for line in lines if not line.startswith("#"))
    return {canonicalize_name(name): version for name, version in pins}


@pytest.mark.parametrize("python_version", ["3.11.0", "3.11.2", "3.12.0", "3.13.0", "3.14.0"])
def test_every_pinned_library_accepts_a_supported_python(python_version):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert python_version in SpecifierSet(project["requires-python"])
    pinned_versions = read_pinned_versions()
    required_pythons = {
        library.name: SpecifierSet(library.metadata.get("Requires-Python", ""))
        for library in distributions()
        if pinned_versions.get(canonicalize_name(library.name)) == library.version
    }
    assert "soupsieve" in required_pythons
    incompatible = [
        name for name, specifier in required_pythons.items() if python_version not in specifier
    ]
    assert incompatible == []
