"""`xlog shell` in a terminal."""

import os
import pty
import select
import shutil
import signal
import termios
import time

import pytest
from conftest import BACKEND

pytestmark = pytest.mark.skipif(shutil.which("xlog") is None, reason="the command xlog is not on the PATH")

PROGRAM = """
    .decl distance(city: symbol, km: number) .input distance .output distance
    .decl district(name: symbol)
    distance("Zürich", 125). distance("Thun", 8).
"""
UP = "\x1b[A"


class Shell:
    def __init__(self, folder):
        (folder / "program.dl").write_text(PROGRAM)
        (folder / "distance.facts").write_text("")
        settings = {"TERM": "xterm", "NO_COLOR": "1", "LC_ALL": "C.UTF-8", "XDG_STATE_HOME": str(folder / "state")}
        self.process, self.terminal = pty.fork()
        if self.process == 0:
            os.chdir(folder)
            os.execvpe("xlog", ["xlog", "shell", "program.dl", "--backend", BACKEND], os.environ | settings)
        self.unread = b""
        self.until("xlog> ")

    def until(self, text):
        """What the terminal shows up to that text."""
        while text.encode() not in self.unread:
            assert select.select([self.terminal], [], [], 60)[0], self.unread
            self.unread += os.read(self.terminal, 4096)
        shown, _, self.unread = self.unread.partition(text.encode())
        return shown.decode().replace("\r", "")

    def type(self, keys, until="xlog> "):
        os.write(self.terminal, keys.encode())
        return self.until(until)

    def end(self):
        os.write(self.terminal, b"\x04")
        status = os.waitpid(self.process, 0)[1]
        self.process = None
        return os.waitstatus_to_exitcode(status)


@pytest.fixture
def start(tmp_path):
    shells = []

    def started():
        shells.append(Shell(tmp_path))
        return shells[-1]

    yield started
    for shell in shells:
        if shell.process is not None:
            os.kill(shell.process, signal.SIGKILL)
            os.waitpid(shell.process, 0)
        os.close(shell.terminal)


def test_tables_are_aligned_and_cut_short(start):
    shell = start()
    assert shell.type("distance(city, km)?\n").endswith("city     km\nThun      8\nZürich  125\n(2 rows)\n")
    shell.type(".rows 1\n")
    assert shell.type("distance(_, km)?\n").endswith("km\n 8\n(2 rows, of which 1 are shown; see .rows)\n")
    assert shell.type('distance("Thun", 8)?\n').endswith("yes\n")
    assert shell.end() == 0


def test_data_cannot_steer_the_terminal(start, tmp_path):
    (tmp_path / "odd.tsv").write_text("\x1b[2Jgone\t1\n")
    shell = start()
    shown = shell.type(".insert distance odd.tsv\n") + shell.type("distance(city, 1)?\n")
    assert shown.count("[2Jgone") == 2
    assert "\x1b[2J" not in shown


def test_an_error_ends_only_its_statement(start):
    shell = start()
    assert "error" in shell.type("nothing(x)?\n")
    shell.type('+distance("Biel",\n', until="  ... ")
    assert shell.type("40).\n").endswith('+distance("Biel", 40)\n')
    assert shell.end() == 0


def test_tab_completes_names(start):
    shell = start()
    shell.type("d\t\t", until="distance  district")
    shell.until("xlog> ")
    assert shell.type("a\t(_, 8)?\n").endswith("yes\n")
    shell.type(".decl zone(x: number)\n")
    assert shell.type(".si\tzo\t\n").endswith("zone         0\n(1 row)\n")


def test_the_history_outlasts_the_shell(start):
    shell = start()
    shell.type("x = 6 * 7?\n")
    assert shell.end() == 0
    assert start().type(UP + "\n").endswith("42\n(1 row)\n")


def test_ctrl_c_stops_only_the_statement(start):
    shell = start()
    shell.type("distance(city, km + 1) :- distance(city, km).\n", until="\n")
    time.sleep(0.5)
    assert "stopped" in shell.type("\x03")
    shell.type("half a line", until="half a line")
    # A signal could come between two reads, and be lost.
    assert termios.tcgetattr(shell.terminal)[6][termios.VINTR] != b"\x03"
    shell.type("\x03")
    assert shell.type("n = count : distance(_, _)?\n").endswith("2\n(1 row)\n")
    assert shell.end() == 0
