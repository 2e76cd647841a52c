import click


@click.command()
@click.option("--port", default=4200, type=click.IntRange(1, 65535), help="On 127.0.0.1.")
@click.option(
    "--sources",
    envvar="BIKEFORGE_SOURCES",
    metavar="public|DIR",
    help="The default of build-synthetic/all and leaderboard/run.",
)
def serve(port: int, sources: str | None) -> None:
    """Serve the builds as Prefect deployments, starting Prefect unless PREFECT_API_URL has one."""
    from ...flows.serve import serve

    def announce(url: str) -> None:
        click.echo(
            f"Serving build-synthetic/all, build-synthetic/<stage> and leaderboard/run.\n"
            f"The UI is at {url.removesuffix('/api')}\n"
            f"In another terminal:\n\n  export PREFECT_API_URL={url} DO_NOT_TRACK=1\n"
            "  prefect deployment run build-synthetic/all -p out=bikes -p designs=5000 --watch\n"
        )

    serve(port, sources, announce)
