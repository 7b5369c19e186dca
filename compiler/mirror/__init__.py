"""A searchable copy of the sources' documents, kept up to date and checked against the live ones."""
