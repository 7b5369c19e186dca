"""A team's answers, remembered on a git branch and checked against their live sources."""
