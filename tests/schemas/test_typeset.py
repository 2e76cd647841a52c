import pandas as pd
import pytest

from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.tables.writing import check_table_output, write_table

RESULTS = pd.DataFrame(
    {
        "method": ["[a]_b | \\input{x} 5%", "plain"],
        "quality ↑": [0.0194712, None],
        "mass": [12345.678, 0.0],
        "rows": [10000, 7],
    }
)


def test_markdown_rounds_numbers_and_keeps_text_as_text(tmp_path):
    write_table(RESULTS, tmp_path / "results.md")
    assert (tmp_path / "results.md").read_text("utf-8").splitlines() == [
        "| method | quality ↑ | mass | rows |",
        "| --- | ---: | ---: | ---: |",
        r"| \[a\]\_b \| \\input{x} 5% | 0.01947 | 12346 | 10000 |",
        "| plain |  | 0 | 7 |",
    ]


def test_latex_rounds_numbers_and_keeps_text_as_text(tmp_path):
    write_table(RESULTS, tmp_path / "results.TEX")
    assert (tmp_path / "results.TEX").read_text("utf-8").splitlines() == [
        r"\begin{tabular}{lrrr}",
        r"\hline",
        r"method & quality $\uparrow$ & mass & rows \\",
        r"\hline",
        r"{[}a]\_b \textbar{} \textbackslash{}input\{x\} 5\% & 0.01947 & 12346 & 10000 \\",
        r"plain &  & 0 & 7 \\",
        r"\hline",
        r"\end{tabular}",
    ]


def test_data_is_never_written_rounded(tmp_path):
    with pytest.raises(BikeforgeError, match=r"use one of .*npy\.$"):
        check_table_output(tmp_path / "designs.md", exact=True)
