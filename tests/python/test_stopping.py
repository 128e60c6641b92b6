"""Threads, signals and the end of the process. A failure here may be a hang, which CTest's timeout ends."""

import concurrent.futures
import os
import signal

import pytest

import xlog

ENDLESS = ".decl n(x: number) .printsize n n(0). n(x + 1) :- n(x)."
COUNT = ".decl last(x: number) .input last .decl n(x: number) .printsize n n(1). n(x + 1) :- n(x), last(m), x < m."


def test_a_timeout_ends_an_endless_run(run):
    with pytest.raises(xlog.LimitError, match=r"out of time.* 0\.2 s"):
        run(ENDLESS, timeout=0.2)
    assert run(COUNT, {"last": [5]}, timeout=600).sizes == {"n": 5}


def test_ctrl_c_ends_a_run_and_its_thread(python):
    # The line comes from a thread that sees the engine's call on another's stack, so the GIL was free during it.
    child = python(f"""
        import linecache, signal, sys, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def report():
            line = lambda frame: linecache.getline(frame.f_code.co_filename, frame.f_lineno)
            while not any("evaluation.run()" in line(frame) for frame in sys._current_frames().values()):
                time.sleep(0.01)
            print("evaluating")

        reporter = threading.Thread(target=report)
        reporter.start()
        try:
            run({ENDLESS!r})
        except KeyboardInterrupt:
            reporter.join()
            print("interrupted", threading.active_count(), run({COUNT!r}, {{"last": [3]}}).sizes)
    """)
    assert child.stdout.readline() == "evaluating\n"
    child.send_signal(signal.SIGINT)
    assert (child.stdout.read(), child.wait()) == ("interrupted 1 {'n': 3}\n", 0)


def test_other_threads_run_while_the_engine_waits_for_a_file(run, tmp_path):
    os.mkfifo(tmp_path / "last.facts")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        result = pool.submit(run, COUNT, tmp_path)
        (tmp_path / "last.facts").write_text("4\n")
        assert result.result().sizes == {"n": 4}


def test_a_timeout_ends_the_wait_for_a_file(run, tmp_path):
    os.mkfifo(tmp_path / "last.facts")
    with pytest.raises(xlog.LimitError, match="out of time"):
        run(COUNT, tmp_path, timeout=0.2)


def test_threads_share_a_program(run):
    program = xlog.Program(COUNT)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        sizes = pool.map(lambda last: run(program, {"last": [last]}).sizes["n"], range(1, 400, 20))
        assert list(sizes) == list(range(1, 400, 20))


def test_a_forked_child_runs_and_ends(python):
    child = python(f"""
        import os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        facts = {{"last": range(-100_000, 3_000, 2)}}
        kept = run(".decl last(x: number) .input last .output last", facts)
        xlog.gpu_name()
        if os.fork() == 0:
            print(xlog.run(".decl last(x: number) .input last .printsize last", facts).sizes)
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), run({COUNT!r}, {{"last": [3]}}).sizes)
    """)
    assert (child.communicate()[0], child.returncode) == ("{'last': 51500}\n7 {'n': 3}\n", 0)
