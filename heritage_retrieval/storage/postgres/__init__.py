"""A collection for several machines: records and vectors in PostgreSQL, files in a folder."""
