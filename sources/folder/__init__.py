"""The source for a folder on this machine."""
