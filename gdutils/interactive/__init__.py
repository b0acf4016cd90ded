"""The functions that students call in a notebook: `check`, `hint`, `needs` and `progress`."""
