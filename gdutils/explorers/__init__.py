"""Interactive figures for the labs, with one module for each topic."""
