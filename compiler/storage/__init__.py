"""The disposable cache, and the care of the SQLite files in the state folder."""
