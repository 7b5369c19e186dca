"""Reads and moves git's objects and refs, without a work tree."""
