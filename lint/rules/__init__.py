"""The rules. Each looks at the checked wiki and yields the problems that it finds. `registry.py` lists them."""
