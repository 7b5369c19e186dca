"""Applies the rules' fixes, as commits."""
