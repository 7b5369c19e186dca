"""Live documents: one protocol, one module a service, and their sections and fingerprints."""
