"""Figures that the labs draw, with one module for each topic."""
