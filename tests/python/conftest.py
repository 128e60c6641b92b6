import functools
import os
import subprocess
import sys
import textwrap

import pytest

import xlog

BACKEND = os.environ.get("XLOG_TEST_BACKEND", "cpu")
SKIPPED = 77


def pytest_sessionstart():
    if BACKEND == "gpu" and xlog.gpu_name() is None:
        pytest.exit("skipped: there is no usable GPU", SKIPPED)


@pytest.fixture
def run():
    return functools.partial(xlog.run, backend=BACKEND)


@pytest.fixture
def copy(run):
    """The table that a relation with these columns holds after it was given these facts."""
    return lambda columns, facts: run(f".decl r({columns}) .input r .output r", {"r": facts})["r"]


@pytest.fixture
def python():
    """Starts an interpreter on the code, with `xlog` and `run` defined as here."""
    children = []

    def start(code):
        start = f"import functools, xlog\nrun = functools.partial(xlog.run, backend={BACKEND!r})\n"
        command = [sys.executable, "-u", "-c", start + textwrap.dedent(code)]
        children.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()
