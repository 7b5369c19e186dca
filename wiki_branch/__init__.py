"""Entries as git objects: their format, the store, indexes and proposals."""
