"""General utilities that do not depend on courses or labs."""
