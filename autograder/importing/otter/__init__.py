"""Convert an Otter master notebook."""
