"""An answer may mutate its arguments, unless the exercise has `forbid_mutation`."""

from dataclasses import replace

from support.exercises import evaluate_answer, make_suite

from gdutils.checking.models import CallResult, Cause, KnownMistake

MIN_SUITE = make_suite(lambda items: min(items), {"items": [3, 1, 2]}, {"items": [9, 7, 8]})


def make_sorting_answer(index):
    return lambda items: items.sort() or items[index]


def test_a_correct_answer_that_sorts_its_argument_passes():
    assert evaluate_answer(MIN_SUITE, make_sorting_answer(0)).status == "passed"


def test_permitted_mutation_is_not_reported_for_a_wrong_answer():
    result = evaluate_answer(MIN_SUITE, make_sorting_answer(1))
    assert result.status == "failed"
    assert "changes the caller's" not in result.message


def test_forbid_mutation_fails_a_correct_result():
    result = evaluate_answer(replace(MIN_SUITE, forbid_mutation=True), make_sorting_answer(0))
    assert "changes the caller's `items`" in result.message


def test_a_permitted_mutation_does_not_hide_a_known_mistake():
    pure_mistake = KnownMistake(Cause("largest", ""), [CallResult(3), CallResult(9)])
    mutating_mistake = KnownMistake(
        Cause("sorts", ""), [CallResult(n, mutated_arguments=["items"]) for n in (3, 9)]
    )
    assert (
        evaluate_answer(replace(MIN_SUITE, mistakes=(pure_mistake,)), make_sorting_answer(2)).cause
        == pure_mistake.cause
    )
    suite = replace(MIN_SUITE, mistakes=(pure_mistake, mutating_mistake))
    assert evaluate_answer(suite, make_sorting_answer(2)).cause == mutating_mistake.cause
    assert evaluate_answer(suite, lambda items: max(items)).cause == pure_mistake.cause
