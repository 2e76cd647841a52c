"""The generator's model card."""

from typing import Any


def model_card(record: dict[str, Any]) -> str:
    fit, scores = record["fit"], record["scores"]
    return f"""\
# Design generator

A CTGAN (Xu et al., 2019) that makes bicycle designs of 70 parameters. It was fitted with
ctgan {fit["versions"]["ctgan"]} (BUSL-1.1) for {fit["epochs"]} epochs with seed {fit["seed"]}, on
{fit["designs_used"]:,} buildable designs from a table of {fit["designs"]:,}.
The files hold the network, quantiles and common values, and no row of that table.

| Designs of seed 0, against that table | |
|---|---|
| Candidates that pass every check | {scores["accepted_share"]:.1%} |
| Mean error of the Spearman correlations above 0.5 | {scores["correlation_error"]:.3f} |
| Largest gap in a category's or spike's share | {100 * scores["largest_share_gap"]:.1f} points |
| Gap in the share with equal wheels | {100 * scores["equal_wheels_gap"]:.1f} points |

The checks are geometric. A design that passes them may still be too weak to ride.
"""
