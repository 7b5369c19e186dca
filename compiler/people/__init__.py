"""The inbox: what waits for the owners of each category, and what they can do with it."""
