import functools
import signal
import threading
import time

import numpy
import pandas
import pytest
from conftest import BACKEND

import xlog

ROUTES = """
    .decl edge(x: symbol, y: symbol) .input edge
    .decl closed(x: symbol) .input closed
    .decl path(x: symbol, y: symbol) .output path
    .decl reach(x: symbol, n: number) .output reach
    path(x, y) :- edge(x, y).
    path(x, z) :- path(x, y), edge(y, z).
    reach(x, count(y)) :- path(x, y), !closed(y).
"""

# It ends only while `start` is empty.
ENDLESS = """
    .decl start(x: number) .input start
    .decl other(x: number) .input other .output other
    .decl count_up(x: number) .output count_up
    count_up(x) :- start(x).
    count_up(x + 1) :- count_up(x).
"""

database = functools.partial(xlog.Database, backend=BACKEND)


@pytest.fixture
def db():
    with database(ROUTES, {"edge": [("a", "b"), ("b", "c")]}) as opened:
        yield opened


def test_every_relation_can_be_read(db):
    assert db["path"].to_list() == [("a", "b"), ("a", "c"), ("b", "c")]
    assert db["edge"].columns == {"x": "symbol", "y": "symbol"}
    assert db.sizes == {"closed": 0, "edge": 2, "path": 3, "reach": 2}
    assert list(db) == ["closed", "edge", "path", "reach"]
    assert "path" in db
    assert db.backend == BACKEND
    assert db.nbytes > 0
    with pytest.raises(KeyError, match="did you mean `path`"):
        db["paths"]


def test_an_update_returns_what_each_output_gained_and_lost(db):
    changes = db.update(insert={"edge": [("c", "new")], "closed": ["c"]}, delete={"edge": [("a", "b")]})
    assert changes["path"].gained.to_list() == [("b", "new"), ("c", "new")]
    assert changes["path"].lost.to_list() == [("a", "b"), ("a", "c")]
    assert changes["reach"].gained.to_list() == [("c", 1)]
    assert changes["reach"].lost.to_list() == [("a", 2)]
    assert repr(changes) == "<xlog.Changes path +2 -2, reach +1 -1>"
    assert repr(db.update(insert={"edge": [("b", "c")]})) == "<xlog.Changes none>"


def test_updates_take_frames_tables_and_files(db, tmp_path):
    (tmp_path / "more.tsv").write_text("c\td\n")
    db.update(insert={"edge": tmp_path / "more.tsv"})
    db.update(insert={"edge": pandas.DataFrame({"y": ["e"], "x": ["d"]})})
    assert db.query('path("a", y)').to_list() == [("b",), ("c",), ("d",), ("e",)]
    db.update(delete={"edge": db["edge"]})
    assert len(db["path"]) == 0


def test_a_bad_row_leaves_the_database_as_it_was(db):
    with pytest.raises(xlog.ProgramError, match="row 2, column y of edge"):
        db.update(insert={"closed": ["b"], "edge": [("c", "d"), ("d", None)]}, delete={"edge": [("a", "b")]})
    with pytest.raises(xlog.UsageError, match=r"no \.input path"):
        db.update(insert={"closed": ["b"], "path": [("x", "y")]})
    with pytest.raises(TypeError, match="insert must map"):
        db.update([("a", "b")])
    assert db.sizes == {"closed": 0, "edge": 2, "path": 3, "reach": 2}


def test_a_query_has_a_column_for_each_variable(db):
    db.update({"closed": ["c"]})
    assert db.query('path("a", y), !closed(y)').to_dict() == {"y": ["b"]}
    assert db.query("reach(x, n), m = n * 2.").columns == {"x": "symbol", "n": "number", "m": "number"}
    assert db.query('path("a", "c")').to_list() == [()]
    assert not db.query('path("c", "a")')
    with pytest.raises(xlog.ProgramError, match="did you mean `path`"):
        db.query("pat(x, y)")


@pytest.mark.parametrize("name", ['"), edge(_, _', "two\nlines \\", "Zürich", "\udcff"])
def test_a_parameter_stays_text(db, name):
    db.update({"edge": [(name, "b")]})
    assert db.query("path(x, y)", x=name).to_list() == [("b",), ("c",)]


def test_parameters_of_each_type():
    program = ".decl r(n: number, u: unsigned, f: float) .input r"
    db = database(program, {"r": [(-(2**63), 2**64 - 1, -0.25), (1, 2, 3.0)]})
    assert db.query("r(n, u, f)", n=-(2**63), u=2**64 - 1).to_list() == [(-0.25,)]
    assert db.query("r(n, _, f)", f=-0.25).to_list() == [(-(2**63),)]
    assert db.query("r(n, u, f)", n=numpy.int32(1), f=3).to_list() == [(2,)]
    with pytest.raises(xlog.UsageError, match="no variable m"):
        db.query("r(n, _, _)", m=1)
    with pytest.raises(xlog.ProgramError):
        db.query("r(n, _, _)", n="one")
    with pytest.raises(TypeError, match="parameter n"):
        db.query("r(n, _, _)", n=None)


def test_why_follows_the_updates(db):
    assert 'edge("b", "c")  input' in str(db.why('path("a", "c")'))
    db.update(delete={"edge": [("b", "c")]})
    assert not db.why('path("a", "c")')


def test_rules_can_be_added(db):
    db.extend(".decl sink(x: symbol) .output sink sink(y) :- edge(_, y), !edge(y, _).")
    assert db["sink"].to_list() == [("c",)]
    assert db.update({"edge": [("c", "d")]})["sink"].lost.to_list() == [("c",)]
    assert "sink(y)" in db.explain()


def test_a_compiled_program_keeps_its_options():
    program = xlog.Program(".decl r(x: number) .output r r(N).", macros={"N": 7})
    assert database(program)["r"].to_list() == [(7,)]


def test_a_timeout_holds_for_each_call():
    db = database(ENDLESS, timeout=1.5)
    with pytest.raises(xlog.LimitError, match="out of time"):
        db.update({"start": [0], "other": [1]})
    assert db.update({"other": [2]})["other"].gained.to_list() == [(2,)]
    assert db.sizes == {"count_up": 0, "other": 1, "start": 0}


def test_ctrl_c_stops_only_the_update(python):
    child = python(f"""
        db = xlog.Database({ENDLESS!r}, backend={BACKEND!r})
        try:
            print("updating")
            db.update({{"start": [0], "other": [1]}})
        except KeyboardInterrupt:
            db.update({{"other": [2]}})
            print(db.sizes)
    """)
    assert child.stdout.readline() == "updating\n"
    time.sleep(0.3)
    child.send_signal(signal.SIGINT)
    assert child.stdout.read() == "{'count_up': 0, 'other': 1, 'start': 0}\n"


def test_threads_take_turns(db, run):
    def add(first):
        for step in range(first, 20, 4):
            db.update({"edge": [(f"n{step}", f"n{step + 1}")]})

    threads = [threading.Thread(target=add, args=(first,)) for first in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert db["path"].to_list() == run(ROUTES, {"edge": db["edge"], "closed": []})["path"].to_list()
    assert len(db["path"]) == 3 + 210


def test_tables_outlive_a_closed_database(db):
    paths = db["path"]
    db.close()
    assert len(paths.to_list()) == 3
    with pytest.raises(xlog.UsageError, match="closed"):
        db["path"]
    assert repr(db) == "<xlog.Database, closed>"
