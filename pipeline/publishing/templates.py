"""The Jinja templates beside this file. Values are escaped in HTML."""

from pathlib import Path
from typing import Any

import jinja2
from rich.filesize import decimal

from ...schemas.markdown import markdown_text

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=jinja2.select_autoescape(["html.jinja"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters |= {"size": decimal, "thousands": "{:,}".format, "text": markdown_text}
_ENVIRONMENT.filters["code"] = lambda text: (
    f"`{text}`" if text.isprintable() and not {"`", "|"} & set(text) else markdown_text(text)
)
_ENVIRONMENT.filters["share"] = lambda count, total: f"{count / total:.1%}"


def fill(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(**values)
