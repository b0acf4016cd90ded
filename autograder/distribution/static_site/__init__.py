"""`gdlabs site`: the labs as static files, to read, to download and to run in the browser."""
