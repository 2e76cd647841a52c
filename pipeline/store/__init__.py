"""A dataset's files, records and lock, in a folder or an object store."""
