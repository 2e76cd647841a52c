"""Prefect flows and deployments, and the Dask cluster they run on."""
