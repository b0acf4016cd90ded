"""Call an answer on test cases, and serialize, compare and format its results."""
