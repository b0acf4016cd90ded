"""Loading a lab from its notebook and specs, and generating its cases and student notebook."""
