"""Reads and writes users' tables: text, parquet, spreadsheets and arrays."""
