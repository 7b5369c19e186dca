"""What the folder and git sources share: which files are documents, and whether they are committed."""
