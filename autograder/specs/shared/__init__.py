"""Cases and mistakes that several specs share.

Instructors copy specs that import these names, so the names must not change.
"""
