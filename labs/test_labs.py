"""Check your saved notebooks: `pytest` for all of them, `pytest -k 02` for one lab."""

import pytest

pytest_plugins = ["gdutils.execution.pytest_plugin"]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    from gdutils.execution.pytest_plugin import list_exercises

    metafunc.parametrize(("lab", "exercise"), list_exercises())


def test_exercise(request: pytest.FixtureRequest, lab: str, exercise: str) -> None:
    from gdutils.execution.pytest_plugin import check_exercise

    check_exercise(request, lab, exercise)
