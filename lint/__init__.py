"""Checks of the whole wiki, their fixes and their reports."""
