"""`bikeforge baseline`."""

import logging
import shlex
from pathlib import Path
from typing import Any

import click

from ..options import NEW_FILE, PROTOCOL, device_option, models_option, sources_option


@click.command(
    epilog="llm reads BIKEFORGE_LLM_URL, BIKEFORGE_LLM_MODEL and BIKEFORGE_LLM_KEY from the "
    "environment. It has no default endpoint."
)
@click.argument("name")
@click.option("--to", type=NEW_FILE, required=True, help="The table of designs to write.")
@click.option("--rules", type=click.Choice(["corrected", "leaderboard"]), default="corrected")
@click.option(
    "--entry",
    type=click.Choice(["sound", "open", "conditional", "masked"]),
    show_default="sound",
    help="Which entry repair makes under the leaderboard rules.",
)
@click.option("--protocol", type=PROTOCOL, show_default="conditional")
@click.option("--case", type=click.IntRange(0, 9), multiple=True, help="An unconditional case.")
@click.option("--cases", type=click.IntRange(1, 10), metavar="N", help="The first N of them.")
@click.option("--budget", default="10m", help="Seconds, or a time such as 1.5h. Cases share it.")
@click.option("--seed", type=int, default=0)
@click.option("--designs", type=int, show_default="10000, or 1000 a case", help="Ask for fewer.")
@click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    show_default="beside --to",
    help="Where a method keeps what it resumes from.",
)
@sources_option
@models_option
@device_option
def baseline(name: str, to: Path, case: tuple[int, ...], cases: int | None, **options: Any) -> None:
    """Run a method, and write its designs for `bikeforge score`.

    NAME is dataset, ctgan, tvae, oa-gan, oa-vae, oa-ddpm, oa-ddpm-guided, grad-agg, epo, nsga2, llm
    or repair; or your own, as module:function or file.py:function.
    """
    if case and cases:
        raise click.UsageError("Give --case or --cases, not both.")
    from ... import baselines
    from ...baselines.running import labels_file
    from ...schemas.revised.tables import SUBMISSION_ROWS

    log = logging.getLogger(baselines.__name__)
    log.setLevel(logging.INFO)
    log.addHandler(handler := logging.StreamHandler())
    try:
        run = baselines.run_baseline(
            name, cases=range(cases) if cases else case or None, to=to, **options
        )
    finally:
        log.removeHandler(handler)
    if run.labels:
        click.echo(f"The entry's labels, also in {labels_file(to)}: {run.labels}", err=True)
    scoring = ["bikeforge", "score", str(to), "--protocol", run.protocol]
    if run.rules == "leaderboard":
        scoring[-2:] = ["--partial"] if len(run.designs) < SUBMISSION_ROWS else []
    if options["sources"] != "public":
        scoring += ["--sources", options["sources"]]
    if options["models"]:
        scoring += ["--models", str(options["models"])]
    click.echo(
        f"Wrote {len(run.designs):,} designs for the {run.rules} rules, made in "
        f"{run.seconds:,.0f} s. To score them:\n  {shlex.join(scoring)}",
        err=True,
    )
