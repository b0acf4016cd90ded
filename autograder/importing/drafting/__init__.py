"""Draft a spec for each function and class of an imported lab, from the calls that it records."""

from autograder.importing.drafting.drafter import Draft, DraftingResult, draft_specs

__all__ = ["Draft", "DraftingResult", "draft_specs"]
