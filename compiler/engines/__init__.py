"""The judgements that need a reader: one protocol, and the engines behind it."""
