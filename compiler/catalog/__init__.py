"""The wiki's entries as the cache knows them, and the repositories that they come from."""
