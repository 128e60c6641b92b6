"""Every way of giving rows."""

import collections
import datetime
import decimal
import gzip
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import xlog

MIXED = "name: symbol, n: number, f: float"
COLUMNS = {"name": ["é, longer than twelve bytes", "", "b", "b"], "n": [-1, 2**62, 3, 3], "f": [0.5, -2.0, 1e9, 1e9]}
ROWS = list(zip(*COLUMNS.values(), strict=True))
SORTED = sorted(set(ROWS))
Row = collections.namedtuple("Row", COLUMNS)

TABLES = {
    "tuples": lambda: ROWS,
    "lists": lambda: [list(row) for row in ROWS],
    "named tuples": lambda: [Row(*row) for row in ROWS],
    "set": lambda: set(ROWS),
    "generator": lambda: (row for row in ROWS),
    "dicts": lambda: [{"f": f, "name": name, "n": n} for name, n, f in ROWS],
    "columns": lambda: COLUMNS,
    "columns of each library": lambda: {
        "name": pl.Series(COLUMNS["name"]),
        "n": pa.chunked_array([COLUMNS["n"][:1], COLUMNS["n"][1:]]),
        "f": np.array(COLUMNS["f"]),
    },
    "structured array": lambda: np.array(ROWS, [("name", "U40"), ("n", ">i8"), ("f", "f4")]),
    "object array": lambda: np.array(ROWS, object),
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas, with an index": lambda: pd.DataFrame(ROWS, index=[7, 3, 9, 1]),
    "pandas, objects": lambda: pd.DataFrame(COLUMNS, dtype=object),
    "pandas, extension types": lambda: pd.DataFrame(COLUMNS).astype({"name": "category", "n": "Int64"}),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars, categories": lambda: pl.DataFrame(COLUMNS).cast({"name": pl.Categorical}),
    "arrow": lambda: pa.table(COLUMNS),
    "arrow, batches": lambda: pa.concat_tables(pa.table(COLUMNS).slice(*cut) for cut in [(0, 1), (1, 0), (1, 3)]),
    "arrow, reader": lambda: pa.table(COLUMNS).to_reader(max_chunksize=3),
    "arrow, sliced struct array": lambda: pa.array([None, *(Row(*row)._asdict() for row in ROWS)]).slice(1),
}


@pytest.mark.parametrize("kind", TABLES)
def test_each_kind_of_table_gives_the_same_rows(copy, kind):
    assert copy(MIXED, TABLES[kind]()).to_list() == SORTED


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("wrap", [np.asarray, pa.array, list])
def test_integers_of_each_width_keep_their_extremes(copy, dtype, wrap):
    extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    kind = "unsigned" if dtype[0] == "u" else "number"
    assert copy(f"x: {kind}", wrap(np.array(extremes, dtype))).to_dict() == {"x": extremes}


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("wrap", [np.asarray, pa.array, list])
def test_floats_of_each_width_are_exact(copy, dtype, wrap):
    values = [-math.inf, -65504.0, 0.0, 2.0**-24, 1.5, math.inf]
    *ordered, last = copy("x: float", wrap(np.array([math.nan, -0.0, *values], dtype))).to_dict()["x"]
    assert ordered == values
    assert math.isnan(last)


@pytest.mark.parametrize(
    "kind", [pa.utf8(), pa.large_utf8(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view()]
)
def test_arrow_texts_are_read_from_their_offset(copy, kind):
    texts = ["", "exactly12345", "thirteen12345", "with\0zero"]
    assert copy("x: symbol", pa.array([None, "skipped", *texts], kind).slice(2)).to_dict() == {"x": texts}


@pytest.mark.parametrize("wrap", [np.array, pa.array, list])
def test_booleans_are_zero_and_one(copy, wrap):
    assert copy("x: number, y: number", {"x": range(10), "y": wrap([False] * 9 + [True])}).to_list()[8:] == [
        (8, 0),
        (9, 1),
    ]


def test_arrays_may_have_any_strides(copy):
    matrix = np.arange(24).reshape(6, 4)
    for view in [matrix[::-2, 1:3], np.asfortranarray(matrix[:, :2]), np.broadcast_to(matrix[0, :2], (3, 2))]:
        assert copy("x: number, y: number", view).to_list() == sorted(set(map(tuple, view.tolist())))
    assert copy("x: number, y: number", list(matrix[:2, :2])).to_list() == [(0, 1), (4, 5)]


@pytest.mark.parametrize("values", [[2, 1], {1, 2}, range(1, 3), np.array([1, 2]), pd.Series([2, 1], [5, 6])])
def test_one_column_needs_no_tuples(copy, values):
    assert copy("x: number", values).to_list() == [(1,), (2,)]


@pytest.mark.parametrize("empty", [[], {}, np.array([]), np.empty((0, 2)), pd.DataFrame([]), pl.DataFrame()])
def test_no_rows(copy, empty):
    assert copy("x: number, y: symbol", empty).to_list() == []


def test_a_relation_without_columns_holds_or_not(copy):
    assert copy("", [()]).to_list() == [()]
    assert copy("", []).to_list() == []
    assert len(copy("", copy("", [()]))) == 1


def test_large_tables_cross_blocks_and_batches(copy):
    numbers = np.arange(150_000)
    table = pa.table({"n": numbers, "name": [f"s{n % 1009}" for n in range(len(numbers))]})
    assert copy("n: number, name: symbol", table.to_reader(max_chunksize=7001)).to_arrow().cast(table.schema) == table


def test_columns_go_by_name_where_all_names_are_there(copy):
    table = pa.table({"when": [datetime.date.min], "y": [2], "x": [1]})
    assert copy("x: number, y: number", table).to_list() == [(1, 2)]
    assert copy("a: number, b: number", table.select(["y", "x"])).to_list() == [(2, 1)]
    with pytest.warns(xlog.ProgramWarning, match="the column y is read as a of r"):
        assert copy("a: number, y: number", table.select(["y", "x"])).to_list() == [(2, 1)]


def test_numbers_convert_where_nothing_is_lost(copy):
    assert copy("n: number, u: unsigned, f: float", [(3.0, "0x10", 2)]).to_list() == [(3, 16, 2.0)]


def test_records_are_text(copy):
    program = ".type P = [n: number, s: symbol] .decl r(p: P, s: symbol) .input r .output r"
    rows = [("nil", "y"), ('[1, "a, b"]', "x")]
    assert xlog.run(program, {"r": rows})["r"].to_list() == rows


def test_symbols_are_numbered_as_from_a_file(run, tmp_path):
    program = ".decl r(a: symbol, b: symbol) .input r .decl o(s: symbol, n: number) .output o o(b, ord(b)) :- r(_, b)."
    (tmp_path / "r.facts").write_text("z\ty\nx\tw\n")
    assert list(run(program, {"r": [("z", "y"), ("x", "w")]})["o"]) == list(run(program, tmp_path)["o"])


@pytest.mark.parametrize(
    ("columns", "facts", "message"),
    [
        ("x: number", [1, None], "row 2, column x of r, the value is missing"),
        ("x: number", pa.array([1, None]), "row 2, column x of r, the value is missing"),
        ("x: number", pa.array([{"x": 1}, None]), "row 2, column x of r, the value is missing"),
        ("x: number", np.ma.array([1, 2], mask=[0, 1]), "row 2, column x of r, the value is missing"),
        ("x: number", pd.Series([1, None], dtype="Int64"), "row 2, column x of r, the value is missing"),
        ("x: float", pd.Series([1.5, math.nan]), "row 2, column x of r, the value is missing"),
        ("x: float", pd.DataFrame({"x": np.float32([math.nan])}), "row 1, column x of r, the value is missing"),
        ("x: symbol", pd.Series(["a", math.nan], dtype=object), "row 2, column x of r, the value is missing"),
        ("x: symbol", pl.Series(["a", None], dtype=pl.Categorical), "row 2, column x of r, the value is missing"),
        ("x: symbol", pl.Series([None]), "row 1, column x of r, the value is missing"),
        ("x: number", pd.Series([1, None]), "row 2, column x of r"),
        ("x: number", [1.5], '"1.5" is not an integer'),
        ("x: number", [2**63], "out of range"),
        ("x: number", [2**64], "does not fit 64 bits"),
        ("x: unsigned", np.array([-1]), "row 1, column x of r"),
        ("x: symbol", [1], "must be given as text"),
        ("x: number", [decimal.Decimal(1)], "of type Decimal"),
        ("x: number", np.array([1], "datetime64[ns]"), "of type datetime64"),
        ("x: number", np.array([1], "timedelta64[ns]"), "of type timedelta64"),
        ("x: number", np.array([1j]), "of type complex"),
        ("x: number", pa.array([datetime.date.min]), "a date or a time"),
        ("x: number", pa.array([decimal.Decimal(1)]), "a decimal"),
        ("x: number", pa.array([[1]]), "nested"),
        ("x: number", np.zeros((1, 1, 1)), "3 dimensions"),
        ("x: number, y: number", [(1, 2, 3)], r"r has 2 columns \(x, y\), but was given 3"),
        ("x: number, y: number", [(1, 2), (1, 2, 3)], "row 2 of r has other columns"),
        ("x: symbol, y: symbol", [("a", "b"), "cd"], "row 2 of r has other columns"),
        ("x: number, y: number", [{"x": 1, "y": 2}, {"x": 1, "z": 2}], "row 2 of r has other columns"),
        ("x: number, y: number", {"x": [1], "y": [1, 2]}, "differ in length"),
    ],
)
def test_what_does_not_fit_is_refused(copy, columns, facts, message):
    with pytest.raises(xlog.ProgramError, match=message):
        copy(columns, facts)


@pytest.mark.parametrize("facts", [5, None, b"12", {"x": "abc"}, {"x": {1, 2}}, {1: 2}])
def test_what_is_no_table_is_refused(copy, facts):
    with pytest.raises(TypeError):
        copy("x: number", facts)


def test_32_bit_words_are_checked(run):
    program = xlog.Program(".decl r(n: number, u: unsigned) .input r .output r", word_size=32)
    assert run(program, {"r": [(-(2**31), 2**32 - 1)]})["r"].to_list() == [(-(2**31), 2**32 - 1)]
    with pytest.raises(xlog.ProgramError, match="out of range for a 32-bit number"):
        run(program, {"r": [(2**31, 0)]})


def test_a_failing_stream_gives_its_reason(copy):
    def batches():
        yield pa.record_batch({"x": [1]})
        raise OSError("the disk is gone")

    with pytest.raises(xlog.ProgramError, match="the disk is gone"):
        copy("x: number", pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches()))


def test_arrow_memory_is_given_back(copy):
    before = pa.total_allocated_bytes()
    copy("x: number", pa.table({"x": list(range(1000))}))
    assert pa.total_allocated_bytes() == before


def test_a_file_is_read_with_the_parameters_of_its_input(run, tmp_path):
    (tmp_path / "pairs.gz").write_bytes(gzip.compress(b"a;1\n"))
    program = '.decl r(s: symbol, n: number) .input r(delimiter=";", filename="elsewhere") .output r'
    assert run(program, {"r": tmp_path / "pairs.gz"})["r"].to_list() == [("a", 1)]
    with pytest.raises(xlog.ProgramError, match=r"cannot open .*pair\.gz.*did you mean pairs\.gz"):
        run(program, {"r": str(tmp_path / "pair.gz")})


def test_lists_need_no_other_package_and_pandas_no_pyarrow(python):
    child = python("""
        import sys
        program = ".decl r(s: symbol, n: number) .input r .output r"
        print(run(program, {"r": [("a", 1)]})["r"].to_list(), {"numpy", "pandas", "pyarrow"} & sys.modules.keys())
        sys.modules["pyarrow"] = None
        import pandas
        print(run(program, {"r": pandas.DataFrame({"s": ["a"], "n": [1]})})["r"].to_pandas().values.tolist())
    """)
    assert child.communicate()[0] == "[('a', 1)] set()\n[['a', 1]]\n"


def test_arrow_batches_with_offsets_are_filtered_as_rows_are(run):
    program = """
        .decl sale(id: number, amount: number, rate: float, name: symbol) .input sale
        .decl total(name: symbol, n: float) .output total
        total(name, sum(rate)) :- sale(_id, amount, rate, name), amount >= 48, rate < 1.5.
    """
    rows = [(row, row * 7 % 50, row % 8 / 4, f"n{row % 3}") for row in range(30_000)]
    types = {"id": pa.uint32(), "amount": pa.int8(), "rate": pa.float32(), "name": pa.string()}
    whole = pa.table(dict(zip(types, zip(*rows, strict=True), strict=True)), pa.schema(types))
    table = pa.concat_tables([whole[5:777], whole[:0], whole[777:20_001], whole[20_001:]])
    totals = {}
    for _, amount, rate, name in rows[5:]:
        if amount >= 48 and rate < 1.5:
            totals[name] = totals.get(name, 0) + rate
    assert run(program, {"sale": table})["total"].to_list() == sorted(totals.items())
    unwanted = pa.table({"id": [0], "amount": [0], "rate": [0], "name": [None]}, whole.schema)
    with pytest.raises(xlog.ProgramError, match="row 29996, column name of sale, the value is missing"):
        run(program, {"sale": pa.concat_tables([table, unwanted])})
