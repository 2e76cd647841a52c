from pathlib import Path

import click

from ..options import sources_option, template_option


@click.command()
@click.argument("out")
@click.option("--to", "folder", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(["files", "hub", "webdataset"], case_sensitive=False),
    default="files",
    help="A .bcad, .svg and .png for each design, or a joined copy in splits.",
)
@click.option("--id", "ids", type=int, multiple=True, help="A design. Repeat it for more.")
@click.option("--where", metavar="SQL", help='A condition, such as "valid and mass < 3".')
@click.option("--masks", is_flag=True, help="Add masks of the parts, and key points.")
@template_option
@sources_option
def export(
    out: str,
    folder: Path,
    form: str,
    ids: tuple[int, ...],
    where: str | None,
    masks: bool,
    template: Path | None,
    sources: str,
) -> None:
    """Write chosen designs as files, or as a copy for the Hugging Face Hub or WebDataset."""
    from ...pipeline.reading.export import export
    from ...pipeline.reading.sharing import share

    if form != "files":
        if template:
            raise click.UsageError("--template applies only to --format files.")
        counts = share(out, folder, form, ids, where, masks)
        splits = ", ".join(f"{count:,} {split}" for split, count in counts.items())
        click.echo(f"Wrote {splits} rows in {folder}")
    elif ids or where:
        designs = export(out, ids, folder, template, sources, where=where, masks=masks)
        click.echo(f"Wrote {(5 if masks else 3) * designs:,} files in {folder}")
    else:
        raise click.UsageError("Choose designs with --id or --where, or give a --format.")
