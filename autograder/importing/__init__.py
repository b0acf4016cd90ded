"""Convert an assignment that was written for another tool to a lab (`gdlabs import`)."""
