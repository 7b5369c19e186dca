"""Ranking by words and by meaning, written once for entries and passages alike."""
