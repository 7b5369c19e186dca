"""The source for Slack channels."""
