"""The source for Confluence Cloud."""
