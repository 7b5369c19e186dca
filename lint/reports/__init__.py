"""A lint's report, and the forms in which it is shown and kept."""
