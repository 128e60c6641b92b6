"""Programs, options and diagnostics, beside the command line's."""

import doctest
import os
import pathlib
import pickle
import shutil
import subprocess

import pytest
from conftest import BACKEND

import xlog

EXAMPLES = sorted(path.parent for path in (pathlib.Path(__file__).parents[2] / "examples").glob("*/program.dl"))
PATHS = """
.decl edge(x: number, y: number)
.input edge
.decl path(x: number, y: number)
.printsize path
path(x, y) :- edge(x, y).
path(x, z) :- path(x, y), edge(y, z).
.decl last(x: number)
.output last
last(y) :- path(_, y), !edge(y, _).
"""
CHAIN = {"edge": [(n, n + 1) for n in range(100)]}


def command_line(*arguments):
    command = shutil.which("xlog") or pytest.skip("the command is not on the PATH")
    return subprocess.run([command, *arguments, "--backend", BACKEND], capture_output=True, text=True)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_examples_give_their_expected_rows(run, example):
    result = run(example / "program.dl", example / "facts")
    expected = {path.stem: path.read_text().splitlines() for path in (example / "expected").iterdir()}

    def field(value):
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value).replace('"', "")

    def line(name, row):
        return " ".join([*row, "."]) if (example / "expected" / f"{name}.nt").exists() else "\t".join(map(field, row))

    assert {name: [line(name, row) for row in table] for name, table in result.items()} == expected


def test_a_result_has_outputs_sizes_and_statistics(run, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    result = run(PATHS, CHAIN)
    assert {name: table.to_list() for name, table in result.items()} == {"last": [(100,)]}
    assert result.sizes == {"last": 1, "path": 5050}
    assert {rule["backend"] for rule in result.statistics["rules"]} == {BACKEND}
    assert result.statistics["seconds"].keys() == {"startup", "load", "evaluate", "write"}
    with pytest.raises(KeyError, match=r"no \.output path; it has last"):
        result["path"]
    assert (os.listdir(), *capfd.readouterr()) == ([], "", "")


def test_a_program_runs_many_times_and_keeps_no_rows(run):
    program = xlog.Program(PATHS)
    assert program.inputs == {"edge": {"x": "number", "y": "number"}}
    assert program.outputs == {"last": {"x": "number"}}
    assert [run(program, {"edge": CHAIN["edge"][:n]}).sizes["path"] for n in (3, 0, 2)] == [6, 0, 3]


def test_the_preprocessor_gets_macros_and_folders(run, tmp_path):
    (tmp_path / "r.dl").write_text(".decl r(x: number) .output r\n")
    program = xlog.Program('#include "r.dl"\nr(N).\n', macros={"N": 7}, include_folders=[tmp_path])
    assert run(program)["r"].to_list() == [(7,)]


@pytest.mark.parametrize(
    ("source", "facts"),
    [
        (".decl r(x: number)\n.output r\nr(x) :- rr(x).\nr(y).\n", ""),
        (".decl r(x: number\n", ""),
        (".decl r(x: number)\n.input r\n.output r\n", "1\nx\n"),
        (".decl r(x: number)\n.input r\n.decl s(x: number)\n.output s\ns(1 / x) :- r(x).\n", "0\n"),
    ],
    ids=["names", "syntax", "facts", "division"],
)
def test_errors_are_those_of_the_command_line(run, tmp_path, source, facts):
    (tmp_path / "p.dl").write_text(source)
    (tmp_path / "r.facts").write_text(facts)
    printed = command_line("run", tmp_path / "p.dl", "-F", tmp_path, "-D", tmp_path)
    with pytest.raises(xlog.ProgramError) as caught:
        run(str(tmp_path / "p.dl"), tmp_path)
    assert (f"{caught.value}\n", caught.value.status) == (printed.stderr, printed.returncode)
    assert pickle.loads(pickle.dumps(caught.value)).args == caught.value.args


def test_a_message_may_quote_any_bytes(run, tmp_path):
    (tmp_path / "p.dl").write_bytes(b"r(1). // \xff\n")
    with pytest.raises(xlog.ProgramError, match=r"p\.dl:1:1: error"):
        run(tmp_path / "p.dl")


def test_warnings_point_at_the_caller(run):
    source = ".decl e(x: number, y: number) e(1, 2). .decl r(x: number) .output r r(x) :- e(x, lonely)."
    with pytest.warns(xlog.ProgramWarning, match="program.dl:1:.*lonely") as caught:
        run(source)
    assert caught[0].filename == __file__
    assert run(f'.pragma "no-warn" "true"\n{source}').sizes == {"r": 1}


def test_every_needed_input_must_be_given(run):
    with pytest.raises(xlog.ProgramError, match=r"program\.dl:3:\d+: error: no facts were given for edge"):
        run(PATHS)
    with pytest.raises(xlog.UsageError, match=r"no \.input edges; did you mean `edge`"):
        run(PATHS, {"edges": []})
    assert run(PATHS + ".decl unused(x: number) .input unused", CHAIN).sizes["last"] == 1


def test_explain_prints_the_plan_of_the_command_line(tmp_path):
    (tmp_path / "p.dl").write_text(PATHS)
    (tmp_path / "edge.facts").write_text("1\t2\n")
    plan = xlog.explain(tmp_path / "p.dl", {"edge": [(1, 2)]}, backend=BACKEND)
    assert plan == command_line("explain", tmp_path / "p.dl", "-F", tmp_path).stdout
    assert "path" in plan


def test_running_out_of_memory_leaves_the_module_usable(run):
    grows = ".decl n(x: number) n(0). n(2 * x) :- n(x). n(2 * x + 1) :- n(x). .printsize n"
    with pytest.raises(xlog.LimitError, match="memory"):
        run(grows + " .limitsize n(n=1000000000)", memory=8 << 20, backend="cpu")
    assert run(PATHS, CHAIN, jobs=1).sizes["path"] == 5050


def test_without_a_gpu_only_the_gpu_backend_fails():
    if xlog.gpu_name() is not None:
        pytest.skip("there is a GPU")
    assert xlog.run(PATHS, CHAIN).sizes["path"] == 5050
    with pytest.raises(xlog.LimitError, match="no usable GPU"):
        xlog.run(PATHS, CHAIN, backend="gpu")


@pytest.mark.parametrize("option", [{"backend": "tpu"}, {"jobs": -1}, {"memory": "8G"}, {"timeout": 0}])
def test_bad_options_are_named(option):
    with pytest.raises(xlog.UsageError, match=f"{min(option)} takes"):
        xlog.run(PATHS, CHAIN, **option)


def test_unknown_options_are_refused():
    with pytest.raises(TypeError, match="no option 'threads'"):
        xlog.run(PATHS, CHAIN, threads=2)


def test_the_example_in_the_help():
    assert doctest.testmod(xlog) == (0, 3)
