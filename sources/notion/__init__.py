"""The source for Notion."""
