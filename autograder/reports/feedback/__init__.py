"""Each student's feedback on a lab, as an HTML page or as a notebook for Canvas."""

from autograder.reports.feedback.writer import FeedbackWriter, read_feedback, write_feedback

__all__ = ["FeedbackWriter", "read_feedback", "write_feedback"]
