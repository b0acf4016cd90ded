"""Run student code in confined child processes of a fork server."""
