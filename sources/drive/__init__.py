"""The source for Google Drive."""
