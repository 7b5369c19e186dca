"""The source for a git repository."""
