"""Turns ratings and changed sources into commits."""
