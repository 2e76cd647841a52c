"""What `--device` may say. It needs no torch, so a wrong name is refused at once."""

import re

from ..schemas.errors import BikeforgeError


def check_device_name(name: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise BikeforgeError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
