"""The engine that needs no key and sends nothing. Its claims are the sources' own sentences."""
