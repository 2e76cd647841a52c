"""Prefect flows and deployments, and the Dask cluster they run on."""

import os
from urllib.request import getproxies

LOOPBACK = "127.0.0.1"

# Prefect reads these as it is imported, and would otherwise send usage data.
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("DO_NOT_TRACK", "1")
# A proxy cannot reach a Prefect server on this machine.
if (_proxies := getproxies()) and _proxies.get("no") != "*":
    os.environ |= {"no_proxy": f"{_proxies.get('no', '')},{LOOPBACK},localhost".lstrip(",")}
