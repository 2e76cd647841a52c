import click


@click.command()
@click.argument("out")
def verify(out: str) -> None:
    """Check every file of a dataset against its checksum. Exits with 1 on damage."""
    from rich.progress import Progress

    from ...pipeline.verify import verify
    from ..terminal import console

    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        bar = bars.add_task("Checking")
        verdict = verify(out, lambda done, total: bars.update(bar, completed=done, total=total))
    if verdict.damage:
        click.echo("\n".join(verdict.damage))
        raise click.ClickException("The dataset is damaged. `bikeforge build` redoes only that.")
    if not verdict.published:
        raise click.ClickException(
            f"The {verdict.files:,} files so far are sound, but the dataset is not published: "
            "manifest.json is missing. `bikeforge build` finishes it."
        )
    click.echo(f"All {verdict.files:,} files match their checksums.")
