"""Reads a document's Markdown as sections, quotes and fingerprints."""
