import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import torch

from bikeforge.schemas.errors import BikeforgeError
from bikeforge.schemas.tables import cells
from bikeforge.schemas.tables import reading as tables
from bikeforge.schemas.tables.reading import read_chunks, read_table
from bikeforge.schemas.tables.writing import write_chunks, write_table

CLEAN = pd.DataFrame({"x": [1.5, -2.25], "y": [3, 4], "ok": [True, False], "kind": ["a", "b c"]})


def read_text(tmp_path, text, name="table.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return read_table(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,ok,kind\n1.5,3,True,a\n-2.25,4,False,b c",
        "\ufeffx,y,ok,kind\r\n1.5,3,TRUE,a\r\n-2.25,4,false,b c\r\n",
        "x;y;ok;kind\n1,5;3;True;a\n-2,25;4;False;b c\n",
        "sep=;\nx;y;ok;kind\n1.5;3;True;a\n-225e-2;4;False;b c\n",
        "x\ty\tok\tkind\n1.5\t3\tTrue\ta\n-2.25\t4\tFalse\tb c\n",
        'x,y,ok,kind\n"1,5",3,True,a\n"-2,25",4,False,"b c"\n',
        "Run 4, final\n\nx , y, ok, kind\n1.5, 3, True, a \n\n  \n-2.25, 4, False, b c\n,,,\n",
        "Title,,,,\nx,y,ok,kind,\n1.5,3,True,a,\n-2.25,4,False,b c,\n",
        ",x,y,ok,kind\n0,1.5,3,True,a\n1,-2.25,4,False,b c\n",
        "Unnamed: 0,x,y,ok,kind\n0,1.5,3,True,a\n1,-2.25,4,False,b c\n",
    ],
)
def test_text_as_people_save_it(tmp_path, text):
    table = read_text(tmp_path, text, "table.CSV")
    pd.testing.assert_frame_equal(table, CLEAN, check_dtype=False, check_index_type=False)


@pytest.mark.parametrize("text", ["1.5,2\n3,4\n", "0,1\n1.5,2\n3,4\n", "# note\n1,5;2\n3;4\n"])
def test_a_table_without_names_loses_no_row(tmp_path, text):
    assert read_text(tmp_path, text).to_dict("list") == {"0": [1.5, 3], "1": [2, 4]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("x,x\n1,2\n", "'x' more than once"),
        ("x\n1,5\n2,5\n", "decimal marks"),
        ("a,b,c,d\n1,2,3,4\n1,2,3,4,5\n", "column 5, which has no name"),
        ("a,b,c,d\n0,1,2,3,4\n1,1,2,3,4\n", "column 5, which has no name"),
        ("x;y\n1,5;2,5\n1.234;3,5\n", "'1.234' is ambiguous"),
    ],
)
def test_unclear_text_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BikeforgeError, match=cause):
        read_text(tmp_path, text)


def test_a_thousands_comma_is_not_taken_for_a_decimal_mark(tmp_path):
    assert read_text(tmp_path, 'x,y\n"1,234",2\n5,6\n')["x"].tolist() == ["1,234", "5"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx", ".npy", ".pdf"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (tmp_path / f"bad{suffix}").write_bytes(b"\xff\xfe\x00junk")
    with pytest.raises(BikeforgeError, match=f"bad{suffix}"):
        read_table(tmp_path / f"bad{suffix}")


def test_a_pickled_array_is_not_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    with pytest.raises(BikeforgeError, match="objects"):
        read_table(tmp_path / "objects.npy")


def test_the_widest_sheet_is_the_table_unless_two_are(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["hello"]}).to_excel(book, sheet_name="Notes", index=False)
        CLEAN.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(read_table(path), CLEAN, check_dtype=False)
    with pd.ExcelWriter(path, mode="a") as book:
        CLEAN.to_excel(book, sheet_name="Copy", index=False)
    with pytest.raises(BikeforgeError, match="'Data', 'Copy'"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".xlsx"])
def test_what_is_written_is_read_back(tmp_path, suffix):
    table = CLEAN.assign(kind=["=1+1", '@a,"b";\tü'])
    write_table(pa.Table.from_pandas(table), tmp_path / f"new/table{suffix}")
    again = read_table(tmp_path / f"new/table{suffix}")
    pd.testing.assert_frame_equal(again, table, check_dtype=False)


def test_text_does_not_become_a_formula(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1"], "x": [-1.0]})
    write_table(table, tmp_path / "a.xlsx")
    write_table(table, tmp_path / "a.csv")
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in column] == [("=name", "s"), ("=1+1", "s")]
    assert (tmp_path / "a.csv").read_text().split() == ["'=name,x", "'=1+1,-1.0"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npy"])
def test_a_long_file_is_read_in_pieces(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(tables, "CHUNK_ROWS", 100)
    values = np.random.default_rng(0).normal(size=(250, 3))
    path = tmp_path / f"long{suffix}"
    write_chunks(map(pd.DataFrame, np.split(values, 2)), path)
    assert [len(chunk) for chunk in read_chunks(path)] == [100, 100, 50]
    assert read_table(path).index.tolist() == list(range(250))
    np.testing.assert_array_equal(read_table(path), values)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def chunks():
        yield CLEAN
        raise BikeforgeError("bad row")

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(BikeforgeError, match="bad row"):
        write_chunks(chunks(), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.txt", np.savetxt),
        ("a.txt", lambda path, values: np.savetxt(path, values, "%8.3f")),
        ("a.txt", lambda path, values: np.savetxt(path, values, header="a b c")),
        ("a.csv.gz", lambda path, values: pd.DataFrame(values).to_csv(path)),
        ("a.csv", lambda path, values: pd.DataFrame(values, columns=[1, 2, 3]).to_csv(path)),
        ("a.npz", np.savez),
        ("a.pt", lambda path, values: torch.save(torch.tensor(values, requires_grad=True), path)),
    ],
)
def test_arrays_as_programs_save_them(tmp_path, name, save):
    values = np.arange(12).reshape(4, 3) / 8 - 1
    save(tmp_path / name, values)
    np.testing.assert_array_equal(read_table(tmp_path / name), values)


def test_a_pickled_object_is_not_loaded(tmp_path):
    torch.save(CLEAN, tmp_path / "frame.pt")
    with pytest.raises(BikeforgeError, match="not a plain tensor"):
        read_table(tmp_path / "frame.pt")


def test_a_header_of_numbers_is_never_a_row(tmp_path):
    rows = "0.5,1,2\n" * 4
    assert len(read_text(tmp_path, f"1,2,3\n{rows}")) == 4
    assert len(read_text(tmp_path, f"0,0,0\n{rows}")) == 5
    with pytest.raises(BikeforgeError, match="names or values"):
        read_text(tmp_path, f"400,500,600\n{rows}")


@pytest.mark.parametrize(
    ("text", "row"), [("x,y\n1,2\n,\n3,4\n", 2), (",\n1.5,2\n", 1), ('x\n1\n2\n""\n3\n', 3)]
)
def test_an_empty_row_among_unlabelled_ones_is_named(tmp_path, text, row):
    with pytest.raises(BikeforgeError, match=f"row {row} .* empty or NaN"):
        read_text(tmp_path, text)


def test_a_ragged_row_far_down_loses_and_repeats_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "BLOCK_BYTES", 64)
    rows = [f'{number},"a\nb"\n' + "\n" * (number % 7 == 0) for number in range(300)]
    table = read_text(tmp_path, "Title\n\nx,note\n" + "".join(rows) + "300\n301,c\n")
    assert table["x"].tolist() == list(range(302))


def test_a_hidden_sheet_is_not_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="Data", index=False)
        CLEAN.assign(z=1).to_excel(book, sheet_name="Old", index=False)
        book.sheets["Old"].sheet_state = "hidden"
    pd.testing.assert_frame_equal(read_table(tmp_path / "book.xlsx"), CLEAN)


def test_shards_are_read_in_natural_order_whatever_their_columns(tmp_path):
    for number in range(12):
        shard = pd.DataFrame({"x": [number], "note": ["late" if number == 11 else None]})
        shard.iloc[:, :: (-1) ** number].to_parquet(tmp_path / f"part.{number}.parquet")
    (tmp_path / "._part.0.parquet").write_bytes(b"\0\5")
    assert read_table(tmp_path).to_dict("list") == {
        "x": [*range(12)],
        "note": [None] * 11 + ["late"],
    }
    (tmp_path / "part.12.parquet").write_bytes(b"\0\5")
    with pytest.raises(BikeforgeError, match=r"part\.12\.parquet is not parquet"):
        read_table(tmp_path)


@pytest.mark.parametrize("ids", [pd.RangeIndex(5, 9, 2), pd.Index([9, 4], name="number")])
def test_pandas_index_stays_the_index(tmp_path, ids):
    CLEAN.set_axis(ids).to_parquet(tmp_path / "a.parquet")
    CLEAN.set_axis(list(ids)).to_csv(tmp_path / "once.csv")
    pd.read_csv(tmp_path / "once.csv").to_csv(tmp_path / "twice.csv")
    pd.read_csv(tmp_path / "once.csv").to_parquet(tmp_path / "twice.parquet")
    for file in tmp_path.iterdir():
        assert read_table(file).to_dict() == CLEAN.set_axis(ids).to_dict()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_long_ids_gaps_and_lists_are_written_whole(tmp_path, suffix):
    table = pa.table({"id": [10**17 + 1, None], "list": [[1, 2], [3]]})
    write_table(table, tmp_path / f"a{suffix}")
    (again,) = read_chunks(tmp_path / f"a{suffix}", carried=lambda names: names)
    assert pa.table(again).to_pydict() == table.to_pydict() | {"list": ["[1, 2]", "[3]"]}
