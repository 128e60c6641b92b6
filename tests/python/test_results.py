"""Every way of taking rows."""

import gc
import html.parser

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

TYPES = "s: symbol, n: number, u: unsigned, f: float"
COLUMNS = {"s": ["", "é"], "n": [-(2**63), 2**63 - 1], "u": [2**64 - 1, 0], "f": [0.1, -1e300]}
SCHEMA = pa.schema({"s": pa.large_utf8(), "n": pa.int64(), "u": pa.uint64(), "f": pa.float64()})


@pytest.fixture
def table(copy):
    return copy(TYPES, COLUMNS)


def test_plain_python(table):
    assert table.columns == {"s": "symbol", "n": "number", "u": "unsigned", "f": "float"}
    assert table.to_dict() == COLUMNS
    assert list(table) == list(zip(*COLUMNS.values(), strict=True))
    assert len(table) == 2


def test_arrow(table):
    table.to_arrow().validate(full=True)
    assert table.to_arrow() == pa.table(COLUMNS, SCHEMA)


def test_polars(table):
    assert table.to_polars().to_dict(as_series=False) == COLUMNS
    assert table.to_polars().dtypes == [pl.String, pl.Int64, pl.UInt64, pl.Float64]


def test_pandas(table):
    frame = table.to_pandas()
    pd.testing.assert_frame_equal(frame, pd.DataFrame(COLUMNS))
    frame.loc[0, "n"] = 0
    assert table.to_dict() == COLUMNS


def test_numpy(table, copy):
    assert table.to_numpy().dtype == [("s", "O"), ("n", "i8"), ("u", "u8"), ("f", "f8")]
    assert table.to_numpy().tolist() == table.to_list()
    assert np.array_equal(copy("x: number, y: number", [(3, 4), (1, 2)]), [[1, 2], [3, 4]])


def test_number_columns_are_shared_and_read_only(table):
    column = table.to_numpy("n")
    assert column.ctypes.data == table.to_arrow()["n"].chunk(0).buffers()[1].address
    assert not column.flags.writeable


def test_exports_outlive_their_table(copy):
    numbers = np.arange(100_000)
    array, arrow = copy("x: number", numbers).to_numpy("x"), copy("x: number", numbers).to_arrow()
    gc.collect()
    copy("x: number", -numbers)
    assert np.array_equal(array, numbers)
    assert np.array_equal(arrow["x"], numbers)


def test_iteration_crosses_slices(copy):
    assert [x for (x,) in copy("x: number", np.arange(40_000))] == list(range(40_000))


def test_an_empty_table_keeps_its_columns(copy):
    table = copy(TYPES, [])
    assert table.to_arrow() == SCHEMA.empty_table()
    assert table.to_polars().shape == table.to_pandas().shape == (0, 4)
    assert table.to_numpy().shape == (0,)


def test_bytes_that_are_not_utf8_come_back(copy):
    table = copy("s: symbol", [b"\xff", "a"])
    assert table.to_list() == [("a",), ("\udcff",)]
    assert table.to_arrow()["s"].to_pylist() == [b"a", b"\xff"]
    assert copy("s: symbol", table.to_list()).to_list() == table.to_list()


def test_a_result_feeds_another_run(table, copy):
    assert copy(TYPES, table).to_dict() == COLUMNS


def test_a_long_table_prints_its_first_rows(copy):
    lines = repr(copy("number_: number, s: symbol", [(n, "a") for n in range(50)])).splitlines()
    assert lines[:2] + lines[-3:] == ["number_  s", "0        'a'", "9        'a'", "...", "(50 rows)"]


def test_html_shows_the_first_rows_with_their_text_as_text(copy):
    class Page(html.parser.HTMLParser):
        def __init__(self, text):
            super().__init__()
            self.tags, self.texts = set(), []
            self.feed(text)

        def handle_starttag(self, tag, attrs):
            self.tags.add(tag)

        def handle_data(self, data):
            self.texts.append(data)

    markup = '</td><script>alert("&amp;")</script>'
    page = Page(copy("x: number, name: symbol", [(1, markup), (2, b"caf\xe9")])._repr_html_().encode().decode())
    assert page.texts == ["x", "number", "name", "symbol", "1", markup, "2", "caf\\xe9", "2 rows"]
    assert "script" not in page.tags
    long = Page(copy("x: number", range(1000))._repr_html_())
    assert long.texts[-2:] == ["19", "1000 rows, of which the first 20 are shown"]
