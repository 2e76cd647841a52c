"""Reads and writes users' tables: CSV, TSV, parquet, Excel and `.npy`."""
