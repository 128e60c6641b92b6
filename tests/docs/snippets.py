#!/usr/bin/env python3
"""Runs the snippets of Markdown pages, each page from top to bottom in a scratch folder of its own.

```LANGUAGE file=NAME    is written to that file, and with append=NAME added to it
```console               holds commands after "$ ", each followed by what it prints on both streams
```pycon                 is a Python session

In what is printed, "..." stands for any text, and all runs of white space are alike.
"""

import argparse
import doctest
import os
import pathlib
import re
import subprocess
import sys
import tempfile
from typing import Any

FENCE = re.compile(r"^```(\w*) ?(?:(file|append)=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def console_passes(session: str, place: str) -> bool:
    for command, expected in COMMAND.findall(session):
        done = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        may_fail = "error" in expected
        if not doctest.OutputChecker().check_output(expected, done.stdout, FLAGS) or (done.returncode and not may_fail):
            print(f"{place}: $ {command}\nExpected:\n{expected}Got, with status {done.returncode}:\n{done.stdout}")
            return False
    return True


def python_passes(session: str, page: str, line: int, names: dict[str, Any]) -> bool:
    test = doctest.DocTestParser().get_doctest(session, names, page, page, line)
    results = doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False)
    names.update(test.globs)
    return not results.failed


def page_passes(page: pathlib.Path) -> bool:
    text = page.read_text()
    names: dict[str, Any] = {}
    verdicts = []
    for fence in FENCE.finditer(text):
        language, action, name, body = fence.groups()
        line = text.count("\n", 0, fence.start()) + 1
        if action:
            pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
            with open(name, "w" if action == "file" else "a") as file:
                file.write(body)
        elif language == "console":
            verdicts.append(console_passes(body, f"{page}:{line}"))
        elif language == "pycon":
            verdicts.append(python_passes(body, str(page), line, names))
    print(f"{page.name}: {sum(verdicts)} of {len(verdicts)} snippets pass")
    return bool(verdicts) and all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", nargs="+", type=lambda name: pathlib.Path(name).resolve())
    failed = False
    for page in parser.parse_args().pages:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            failed |= not page_passes(page)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
