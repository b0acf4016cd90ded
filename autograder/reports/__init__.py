"""Reports on grades: the terminal summary, the lab and term reports, and student feedback."""
