from pathlib import Path

import click


@click.command()
@click.argument("out")
@click.option("--id", "ids", type=int, multiple=True, required=True, help="Repeat it for more.")
@click.option("--to", "folder", type=click.Path(file_okay=False, path_type=Path), required=True)
def export(out: str, ids: tuple[int, ...], folder: Path) -> None:
    """Write chosen designs as .bcad, .svg and .png files."""
