"""Changes that wait for review in a pull request."""
