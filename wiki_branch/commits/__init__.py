"""Works out all that a commit must hold: its entries, its indexes and its message."""
