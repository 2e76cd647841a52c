import click


@click.command()
@click.argument("out")
def status(out: str) -> None:
    """Show a dataset's progress, stale work and rejections."""
    from ...flows.queued import queued_run_notes
    from ...pipeline.status import dataset_status
    from ..terminal import show_status

    for note in queued_run_notes():
        click.echo(note)
    show_status(dataset_status(out))
