"""Runs jobs on a Dask cluster. None of it needs Prefect."""
