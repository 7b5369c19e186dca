"""The judgements that depend on understanding a text: the `Engine` protocol, and the engines that implement it."""
