"""Columns through DLPack: on the host, on the GPU from xlog to xlog, and with the GPU libraries that are installed."""

import gc
import sys
import types

import pytest
from conftest import BACKEND

import xlog

PATHS = """
    .decl edge, path(x: number, y: number) .input edge .output path
    path(x, y) :- edge(x, y).
    path(x, z) :- path(x, y), edge(y, z).
"""
EDGES = [(1, 2), (2, -3)]
CLOSURE = [(1, -3), (1, 2), (2, -3)]

on_gpu = pytest.mark.skipif(BACKEND != "gpu", reason="it needs a GPU")


class OnlyDLPack:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **arguments):
        return self._array.__dlpack__(**arguments)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


@pytest.fixture
def numpy():
    return pytest.importorskip("numpy")


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint64", "float32", "float64"])
def test_a_matrix_of_any_type_and_layout(copy, numpy, dtype):
    matrix = numpy.array([[1, 0, 1], [0, 1, 1], [1, 1, 1]], dtype)
    assert copy("x: number, y: number", OnlyDLPack(matrix[:2, :2])).to_list() == [(0, 1), (1, 0)]
    assert copy("x: number, y: number", OnlyDLPack(matrix.T[1:, ::-2])).to_list() == [(1, 0), (1, 1)]
    assert copy("x: number", {"x": OnlyDLPack(matrix[:, 2])}).to_list() == [(1,)]


def test_arrays_that_are_no_table(copy, numpy):
    with pytest.raises(xlog.ProgramError, match="3 dimensions"):
        copy("x: number", OnlyDLPack(numpy.zeros((1, 1, 1))))
    with pytest.raises(xlog.ProgramError, match="cast it"):
        copy("x: float", OnlyDLPack(numpy.zeros(1, "float16")))
    with pytest.raises(TypeError, match="one dimension"):
        copy("x: number", {"x": OnlyDLPack(numpy.zeros((2, 2)))})
    with pytest.raises(xlog.ProgramError, match="in row 2, column x of r"):
        copy("x: number", OnlyDLPack(numpy.array([1, 2.5])))


def test_a_column_on_the_host_outlives_its_table(copy, numpy):
    table = copy("x: float, name: symbol", [(2.5, "b"), (-1.0, "a")])
    assert table.device == "cpu"
    with pytest.raises(TypeError, match="name is of type symbol"):
        table.to_dlpack("name")
    column = numpy.from_dlpack(table.to_dlpack("x"))
    del table
    gc.collect()
    assert column.tolist() == [-1.0, 2.5]
    assert not column.flags.writeable


def test_keeping_on_the_gpu_needs_the_gpu():
    with pytest.raises(xlog.UsageError, match="keep_on_gpu"):
        xlog.run(PATHS, {"edge": EDGES}, backend="cpu", keep_on_gpu=True)


def test_a_cudf_frame_gives_plain_numbers_by_dlpack_and_the_rest_by_arrow(copy, numpy, monkeypatch):
    pyarrow = pytest.importorskip("pyarrow")

    class Series:
        def __init__(self, values, dtype):
            self.values, self.dtype, self.null_count = values, numpy.dtype(dtype), values.count(None)

        def __len__(self):
            return len(self.values)

        def to_cupy(self):
            return OnlyDLPack(numpy.array(self.values, self.dtype))

        def to_arrow(self):
            assert self.null_count != 0 or self.dtype.kind == "O"
            return pyarrow.array(self.values)

    class DataFrame(dict):
        pass

    monkeypatch.setitem(sys.modules, "cudf", types.SimpleNamespace(Series=Series, DataFrame=DataFrame))
    frame = DataFrame(name=Series(["a", "b"], object), x=Series([2, 1], "int32"), y=Series([1, None], "int64"))
    assert copy("x: number, name: symbol", frame).to_list() == [(1, "b"), (2, "a")]
    with pytest.raises(xlog.ProgramError, match="row 2, column y of r, the value is missing"):
        copy("y: number", frame)


@on_gpu
def test_one_run_feeds_the_next_on_the_gpu():
    first = xlog.run(PATHS, {"edge": EDGES}, keep_on_gpu=True)["path"]
    assert first.device == "cuda:0"
    assert first.to_dlpack("x").__dlpack_device__() == (2, 0)
    assert repr(first).endswith("(3 rows on cuda:0)")
    backwards = {"x": first.to_dlpack("y"), "y": first.to_dlpack("x")}
    assert xlog.run(PATHS, {"edge": first}, backend="cpu")["path"].to_list() == CLOSURE
    del first
    gc.collect()
    second = xlog.run(PATHS, {"edge": backwards})
    assert second.statistics["peak_bytes"]["device"] > 0
    assert second["path"].to_list() == sorted((y, x) for x, y in CLOSURE)


@on_gpu
def test_tables_with_texts_come_to_the_host():
    program = ".decl r(x: number, s: symbol) .decl e(x: float) .input r, e .output r, e"
    result = xlog.run(program, {"r": [(1, "a")], "e": []}, keep_on_gpu=True)
    assert (result["r"].device, result["e"].device) == ("cpu", "cuda:0")
    assert xlog.run(program, result)["e"].to_list() == []


@on_gpu
def test_a_database_takes_its_own_answers():
    with xlog.Database(PATHS, {"edge": EDGES}, keep_on_gpu=True) as db:
        answer = db.query("edge(x, y), y < 0")
        lost = db.update(delete={"edge": answer})["path"].lost
    assert (answer.device, lost.device) == ("cuda:0", "cuda:0")
    assert lost.to_list() == [(1, -3), (2, -3)]


@on_gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_arrays_of_a_gpu_library(name):
    library = pytest.importorskip(name)
    edges = library.tensor(EDGES, device="cuda") if name == "torch" else library.array(EDGES)
    path = xlog.run(PATHS, {"edge": edges * 10}, keep_on_gpu=True)["path"]
    y = library.from_dlpack(path.to_dlpack("y"))
    del path
    assert y.__dlpack_device__() == (2, 0)
    assert (y + 1).tolist() == [-29, 21, -29]


@pytest.fixture
def cudf():
    return pytest.importorskip("cudf")


@on_gpu
@pytest.mark.parametrize("dtype", ["int32", "int64", "float64", "Int64", "int64[pyarrow]"])
def test_a_frame_of_cudf_goes_in_and_comes_out(cudf, dtype):
    pandas = pytest.importorskip("pandas")
    edges = cudf.from_pandas(pandas.DataFrame({"y": [2, -3], "x": [1, 2]}, dtype=dtype))
    path = xlog.run(PATHS, {"edge": edges}, keep_on_gpu=True)["path"]
    assert path.to_cudf().to_arrow().to_pydict() == {"x": [1, 1, 2], "y": [-3, 2, -3]}
    assert len(xlog.run(PATHS, {"edge": edges.iloc[:0]}, keep_on_gpu=True)["path"].to_cudf()) == 0


@on_gpu
def test_texts_and_nulls_of_cudf(cudf, copy):
    frame = cudf.DataFrame({"name": ["ü", "b"], "x": [2, 1], "y": [1, None]})
    assert copy("x: number, name: symbol", frame).to_cudf().to_arrow().to_pydict() == {"x": [1, 2], "name": ["b", "ü"]}
    with pytest.raises(xlog.ProgramError, match="row 2, column y of r, the value is missing"):
        copy("y: number", frame)


@on_gpu
def test_a_database_takes_updates_from_cudf(cudf):
    with xlog.Database(PATHS, {"edge": EDGES}, keep_on_gpu=True) as db:
        gained = db.update(insert={"edge": cudf.DataFrame({"y": [7], "x": [-3]})})["path"].gained
    assert gained.to_cudf().to_arrow().to_pydict() == {"x": [-3, 1, 2], "y": [7, 7, 7]}
