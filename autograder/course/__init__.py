"""A course directory: its settings, lab sources, release records and time zone."""
