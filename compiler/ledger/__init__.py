"""What must outlive the cache and does not belong in git: answers, ratings, verdicts, pending writes and spend."""
