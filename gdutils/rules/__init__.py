"""Validators for open-ended exercises, where more than one result is correct.

Case files and instructors' copies of specs refer to the validators and causes by name.
"""
