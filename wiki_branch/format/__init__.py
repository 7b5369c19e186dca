"""Reads and edits the text of one entry. Nothing here touches git."""
