#!/usr/bin/env python3
"""Runs programs that are large in one way at two sizes, ten times apart, and shows how time and memory grow."""

import argparse
import fnmatch
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Failure


@dataclass(frozen=True)
class Shape:
    """`files` gives program.dl and what it reads, for a size. The relation r then has `rows` rows."""

    size: int
    files: Callable[[int], dict[str, str]]
    rows: Callable[[int], int] = lambda _: 1


def each(count: int, pattern: str, separator: str = "") -> str:
    return separator.join(pattern.format(i=i, next=i + 1) for i in range(count))


def program(text: str, columns: str = "x: number", **others: str) -> dict[str, str]:
    facts = {f"{name}.facts": content for name, content in others.items()}
    return {"program.dl": f".decl r({columns})\n.printsize r\n{text}\n", **facts}


EDGE = ".decl e(x: number, y: number)\n.input e\n"
LOOP = "0\t0\n"


def chain(n: int) -> dict[str, str]:
    rules = each(n, ".decl p{next}(x: number)\np{next}(y) :- p{i}(x), e(x, y).\n")
    return program(f"{EDGE}.decl p0(x: number)\np0(0).\n{rules}r(x) :- p{n}(x).", e=LOOP)


def ring(n: int) -> dict[str, str]:
    files = chain(n)
    return files | {"program.dl": f"{files['program.dl']}p0(y) :- p{n}(x), e(x, y).\n"}


def wide(n: int) -> dict[str, str]:
    columns, variables = each(n, "c{i}: number", ", "), each(n, "v{i}", ", ")
    rows = "".join(f"{row}\t" * (n - 1) + f"{row}\n" for row in range(1000))
    return program(f".decl w({columns})\n.input w\nr({variables}) :- w({variables}), v0 >= 0.", columns, w=rows)


def body(link: str) -> Callable[[int], dict[str, str]]:
    """The links are written last to first, which is the hard way."""
    return lambda n: program(f"{EDGE}r(v0) :- {', '.join(each(n, link, '|').split('|')[::-1])}, e(v0, _).", e=LOOP)


def includes(n: int) -> dict[str, str]:
    return program(each(n, '.include "{i}.dl"\n')) | {f"{i}.dl": f"r({i}).\n" for i in range(n)}


def instances(n: int) -> dict[str, str]:
    component = ".comp C { .decl p(x: number) p(y) :- e(_, y). r(x) :- p(x). }\n"
    return program(EDGE + component + each(n, ".init c{i} = C\n"), e=LOOP)


SHAPES = {
    "inline-facts": Shape(100_000, lambda n: program(each(n, 'r({i}, "s{i}").\n'), "x: number, s: symbol"), int),
    "facts-on-one-line": Shape(100_000, lambda n: program(each(n, "r({i}). ")), int),
    "rules": Shape(1000, lambda n: program(EDGE + each(n, "r(x + {i}) :- e(x, _).\n"), e=LOOP), int),
    "relations": Shape(1000, chain),
    "recursive-group": Shape(1000, ring),
    "arity": Shape(100, wide, lambda _: 1000),
    "nesting": Shape(90, lambda n: program(f"{EDGE}r({'(1 + ' * n}x{')' * n}) :- e(x, _).", e=LOOP)),
    "body": Shape(390, body("e(v{i}, v{next})")),
    "body-filters": Shape(130, body("e(v{i}, v{next}), v{i} <= v{next}, !e(v{i}, 1)")),
    "body-equalities": Shape(390, body("v{next} = v{i} + 1")),
    "body-divisions": Shape(190, body("e(v{i}, v{next}), 7 / (v{i} + 1) > 0")),
    "body-functors": Shape(99, body("strlen(to_string(v0 + {i})) > 0")),
    "body-aggregates": Shape(99, body("c{i} = count : {{ e(v0, w{i}), w{i} < {next} }}")),
    "alternatives": Shape(1000, lambda n: program(f"{EDGE}r(x) :- {each(n, 'e(x, {i})', '; ')}.", e=LOOP)),
    "includes": Shape(900, includes, int),
    "instances": Shape(1000, instances),
    "fact-line": Shape(10_000_000, lambda n: program(".input r\n.output r", "s: symbol", r="s" * n)),
    "match-subject": Shape(
        1_000_000,
        lambda n: program('.decl t(s: symbol)\n.input t\nr(1) :- t(s), match("[ab]*", s).', t="ab" * (n // 2)),
    ),
}


def measure(xlog: Path, shape: Shape, size: int) -> tuple[float, float]:
    """The processor's seconds, and the peak resident MiB."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in shape.files(size).items():
            Path(folder, name).write_text(text)
        command = [str(xlog), "run", "program.dl", "--backend=cpu", "--jobs=1", "--timeout=20", "--stats=stats.json"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode != 0 or done.stdout != f"r\t{shape.rows(size)}\n":
            raise Failure(f"at size {size}: status {done.returncode}, {done.stdout!r}, {done.stderr[-200:]!r}")
        peak = json.loads(Path(folder, "stats.json").read_text())["peak_bytes"]["host"]
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xlog", type=Path)
    parser.add_argument("names", nargs="*", default=["*"], help="patterns for the shapes to run")
    arguments = parser.parse_args()
    status = 0
    for name, shape in SHAPES.items():
        if not any(fnmatch.fnmatch(name, pattern) for pattern in arguments.names):
            continue
        print(f"{name:18}", end="", flush=True)
        try:
            for size in (shape.size, 10 * shape.size):
                seconds, mib = measure(arguments.xlog.absolute(), shape, size)
                print(f"{size:14,} {seconds:7.2f} s {mib:6.0f} MiB", end="", flush=True)
            print()
        except Failure as failure:
            print(f"  {failure}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
