"""`bikeforge search`."""

import itertools
from pathlib import Path

import click

from ...schemas.outputs import check_output, draft_of
from ..options import NEW_FILE

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff")


@click.command()
@click.argument("out")
@click.argument("query")
@click.option("--count", default=12, type=click.IntRange(1, 400), help="How many designs.")
@click.option(
    "--to", "sheet", type=NEW_FILE, help="The contact sheet.  [default: a new search-N.png]"
)
@click.option("--clip-model", metavar="NAME|DIR", help="The dataset's CLIP model, if it has moved.")
def search(out: str, query: str, count: int, sheet: Path | None, clip_model: str | None) -> None:
    """Find the designs nearest to QUERY, a prompt or an image file."""
    if "://" not in out and not Path(out).expanduser().exists():
        raise click.BadParameter(f"{out} does not exist.", param_hint="OUT")
    path = Path(query)
    is_image = query.lower().endswith(_IMAGE_SUFFIXES) or bool(path.suffix and path.is_file())
    if is_image and not path.exists():
        raise click.BadParameter(f"{query} does not exist.", param_hint="QUERY")
    names = (Path(f"search-{number}.png") for number in itertools.count(1))
    sheet = sheet or next(name for name in names if not name.exists())
    check_output(sheet, [path if is_image else None])

    from ...pipeline.search import embed_query, match_sheet, nearest

    matches = nearest(out, embed_query(out, path if is_image else query, clip_model), count)
    click.echo("\n".join(["id\tcosine", *(f"{id_}\t{cosine:.4f}" for id_, cosine in matches)]))
    with draft_of(sheet) as draft:
        match_sheet(out, matches).save(draft, None if draft.suffix in _IMAGE_SUFFIXES else "PNG")
    click.echo(f"Wrote {sheet}", err=True)
