"""From a question to an answer to an entry."""
