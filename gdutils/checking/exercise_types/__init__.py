"""The registry of exercise types. Each turns one kind of answer into calls and results."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from gdutils.checking.exercise_types.function import ExerciseType, InPlaceType
from gdutils.checking.models import TestSuite

FUNCTION_TYPE = ExerciseType()


@cache
def _load_types() -> dict[str, type[ExerciseType]]:
    """Return the types by name. A lab of plain functions never pays for these imports."""
    from gdutils.checking.exercise_types.cell import CellType
    from gdutils.checking.exercise_types.cell_object import CellObjectType
    from gdutils.checking.exercise_types.classes import ClassType
    from gdutils.checking.exercise_types.fixed_value import ConcealedValueType, FixedValueType

    types = (InPlaceType, ClassType, CellType, CellObjectType, FixedValueType, ConcealedValueType)
    return {cls.name: cls for cls in types}


def create_exercise_type(type_name: str, settings: Mapping[str, Any]) -> ExerciseType:
    """Return the exercise type `type_name`, whose fields have the values in `settings`."""
    if type_name == FUNCTION_TYPE.name:
        return FUNCTION_TYPE
    return _load_types()[type_name](**settings)


def get_exercise_type(suite: TestSuite) -> ExerciseType:
    """Return the exercise type of `suite`."""
    return create_exercise_type(suite.type_name, suite.type_settings)
