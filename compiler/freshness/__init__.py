"""Decides whether a remembered claim still holds, and notices newer text that bears on it."""
