"""Prefect flows and deployments, and the Dask cluster they run on."""

import os

# Prefect reads these as it is imported, and would otherwise send usage data.
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("DO_NOT_TRACK", "1")
