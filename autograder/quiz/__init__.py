"""Write quiz sheets, score the responses, and load concept questions. See docs/quizzes.md."""
