"""Import LMS downloads into submitted/, and export grades and feedback to the LMS."""
