"""News of changes: tells people when what they were told has changed, and lists the wiki's own changes."""
