"""The sources for web sites and for web search."""
