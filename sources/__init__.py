"""Reads live documents: one protocol, a package for each service, and the documents' sections and fingerprints."""
