"""Turns a question into an answer. Start at `pipeline`."""
