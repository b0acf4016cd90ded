"""Factories of the mock functions and objects that checks pass to an answer.

None of them is a solution. Case files and instructors' copies of specs refer to the factories, the
callers and their parameters by name, and error messages in case files quote the inner functions'
names. Students see the first line of a factory's docstring.
"""
