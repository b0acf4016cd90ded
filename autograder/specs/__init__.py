"""The shipped specs: a folder for each lab of `solutions/`, with a file for each exercise."""
