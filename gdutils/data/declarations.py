"""The data files that a handout bundles only if its lab uses one of their loaders."""

# The public functions that read each file, by its path from the package's parent directory.
LOADERS_BY_FILE = {
    "gdutils/data/digits.csv.gz": {"load_digits"},
    "gdutils/data/penguins.csv": {"load_penguins"},
}
