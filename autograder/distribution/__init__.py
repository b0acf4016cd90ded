"""Create courses, and distribute labs as a kit, as handouts or as a static site."""
