from pathlib import Path

import click

from ..options import sources_option, template_option


@click.command()
@click.argument("out")
@click.option("--id", "ids", type=int, multiple=True, required=True, help="Repeat it for more.")
@click.option("--to", "folder", type=click.Path(file_okay=False, path_type=Path), required=True)
@template_option
@sources_option
def export(
    out: str, ids: tuple[int, ...], folder: Path, template: Path | None, sources: str
) -> None:
    """Write chosen designs as .bcad, .svg and .png files."""
    from ...pipeline.reading.export import export

    export(out, ids, folder, template, sources)
    click.echo(f"Wrote {3 * len(set(ids))} files in {folder}")
