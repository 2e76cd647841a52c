"""The generator's model card."""

from typing import Any

from ...schemas.markdown import markdown_table


def model_card(record: dict[str, Any]) -> str:
    fit, scores = record["fit"], record["scores"]
    rows = {
        "Candidates that pass every check": f"{scores['accepted_share']:.1%}",
        "Mean error of the Spearman correlations above 0.5": f"{scores['correlation_error']:.3f}",
        "Largest gap in a usual value's share": f"{100 * scores['largest_share_gap']:.1f} points",
        "Gap in the share with equal wheels": f"{100 * scores['equal_wheels_gap']:.1f} points",
    }
    return f"""\
# Design generator

A CTGAN (Xu et al., 2019) that makes bicycle designs of 70 parameters. It was fitted with
ctgan {fit["versions"]["ctgan"]} (BUSL-1.1) for {fit["epochs"]} epochs with seed {fit["seed"]}, on
{fit["designs_used"]:,} buildable designs from a table of {fit["designs"]:,}.
The files hold the network, quantiles and common values, and no row of that table.

{markdown_table(["Designs of seed 0, against that table", ""], rows.items())}

The checks are geometric. A design that passes them may still be too weak to ride.
"""
