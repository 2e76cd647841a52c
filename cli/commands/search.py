import itertools
from pathlib import Path

import click

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff")


@click.command()
@click.argument("out")
@click.argument("query")
@click.option("--count", default=12, type=click.IntRange(1, 400), help="How many designs.")
@click.option(
    "--to",
    "sheet",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The contact sheet.  [default: the first free search-N.png]",
)
@click.option("--clip-model", metavar="NAME|DIR", help="The dataset's CLIP model, if it has moved.")
def search(out: str, query: str, count: int, sheet: Path | None, clip_model: str | None) -> None:
    """Find the designs nearest to QUERY, a prompt or an image file."""
    from ...pipeline.search import embed_query, match_sheet, nearest

    is_image = query.lower().endswith(_IMAGE_SUFFIXES)
    matches = nearest(out, embed_query(out, Path(query) if is_image else query, clip_model), count)
    click.echo("\n".join(["id\tcosine", *(f"{id_}\t{cosine:.4f}" for id_, cosine in matches)]))
    names = (Path(f"search-{number}.png") for number in itertools.count(1))
    sheet = sheet or next(name for name in names if not name.exists())
    sheet.parent.mkdir(parents=True, exist_ok=True)
    match_sheet(out, matches).save(
        sheet, None if sheet.suffix.lower() in _IMAGE_SUFFIXES else "PNG"
    )
    click.echo(f"Wrote {sheet}", err=True)
