"""Generate multiple-choice questions from a correct answer. This runs in the student's process."""
