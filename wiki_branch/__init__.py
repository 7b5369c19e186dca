"""Keeps the wiki's entries on a git branch. Start with `store.Store`, which reads and writes one repository."""
