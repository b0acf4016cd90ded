"""Manual grading with `gdlabs mark`: one question at a time, on a web page or in spreadsheets."""
