"""Reads English text without a model: its words, figures and names, and whether evidence has them."""
