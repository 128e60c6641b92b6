#!/usr/bin/env python3
"""Times the Python package: TPC-H's Q6 over an Arrow table, and a query by key. Each answer is checked with NumPy."""

import argparse
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from typing import Literal, TypeVar

import numpy
import pyarrow

import xlog

T = TypeVar("T")
Backend = Literal["auto", "cpu", "gpu"]

# Money is in cents, and a date in days since 1970. Without the two keys, equal items would be one row.
Q6 = """
    .decl lineitem(orderkey: number, linenumber: number, quantity: number, extendedprice: number, discount: number,
                   shipdate: number)
    .input lineitem
    .decl revenue(total: number)
    .output revenue
    revenue(sum(price * discount)) :-
        lineitem(_order, _line, quantity, price, discount, day),
        day >= 8766, day < 9131, discount >= 5, discount <= 7, quantity < 24.
"""
Q6_SQL = """
    SELECT sum(extendedprice * discount) FROM lineitem
    WHERE shipdate >= 8766 AND shipdate < 9131 AND discount BETWEEN 5 AND 7 AND quantity < 24
"""
TWO_HOPS = ".decl edge, hop(x: number, y: number) .input edge  hop(x, z) :- edge(x, y), edge(y, z)."


def timed(work: Callable[[], T], runs: int) -> tuple[T, float]:
    """The last result, and the median of the milliseconds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        times.append(1000 * (time.perf_counter() - start))
    return result, statistics.median(times)


def line_items(rows: int) -> pyarrow.Table:
    """With the ranges of TPC-H's generator, in its order: one to seven lines for each order."""
    random = numpy.random.default_rng(1)
    order = numpy.repeat(numpy.arange(rows), random.integers(1, 8, rows))[:rows]
    quantity = random.integers(1, 51, rows)
    columns = {
        "orderkey": order + 1,
        "linenumber": (numpy.arange(rows) - numpy.searchsorted(order, order) + 1).astype("int32"),
        "quantity": quantity,
        "extendedprice": quantity * random.integers(90_000, 210_000, rows),
        "discount": random.integers(0, 11, rows),
        "shipdate": (random.integers(8035, 10_441, rows)[order] + random.integers(1, 122, rows)).astype("int32"),
    }
    return pyarrow.Table.from_batches(pyarrow.table(columns).to_batches(1 << 17))


def time_q6(rows: int, runs: int, backend: Backend, jobs: int | None) -> bool:
    table = line_items(rows)
    quantity, price, discount, day = (column.to_numpy() for column in table.columns[2:])
    wanted = (day >= 8766) & (day < 9131) & (discount >= 5) & (discount <= 7) & (quantity < 24)
    answers = {int((price * discount)[wanted].sum())}
    result, milliseconds = timed(lambda: xlog.run(Q6, {"lineitem": table}, backend=backend, jobs=jobs), runs)
    answers.add(int(result["revenue"].to_list()[0][0]))
    print(f"Q6 over {rows:,} rows: {milliseconds:.1f} ms")
    if importlib.util.find_spec("duckdb"):
        connection = importlib.import_module("duckdb").connect(config={"threads": jobs} if jobs else {})
        connection.register("lineitem", table)
        answer, milliseconds = timed(lambda: connection.execute(Q6_SQL).fetchone()[0], runs)
        answers.add(answer)
        print(f"the same on DuckDB: {milliseconds:.1f} ms")
    return len(answers) == 1


def time_query(rows: int, runs: int, backend: Backend, jobs: int | None) -> bool:
    random = numpy.random.default_rng(1)
    nodes = rows // 10
    edges = random.integers(0, nodes, (3 * nodes, 2))
    keys = random.integers(0, nodes, 200 * runs).tolist()
    unasked = iter(keys)
    with xlog.Database(TWO_HOPS, {"edge": edges}, backend=backend, jobs=jobs) as db:
        answer, milliseconds = timed(lambda: db.query("hop(x, z)", x=next(unasked)).to_list(), len(keys))
        print(f"a query by key among {db.sizes['hop']:,} rows, on the {db.backend.upper()}: {milliseconds:.3f} ms")
    second_hops = edges[numpy.isin(edges[:, 0], edges[edges[:, 0] == keys[-1], 1]), 1]
    return answer == [(z,) for z in numpy.unique(second_hops).tolist()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6_000_000, help="the default is that of TPC-H at scale 1")
    parser.add_argument("--runs", type=int, default=5, help="report the median")
    parser.add_argument("--backend", choices=["auto", "cpu", "gpu"], default="cpu")
    parser.add_argument("--jobs", type=int, help="threads, for xlog and DuckDB alike")
    options = parser.parse_args()
    right = [measure(options.rows, options.runs, options.backend, options.jobs) for measure in (time_q6, time_query)]
    if not all(right):
        print("FAIL an answer differs")
    return int(not all(right))


if __name__ == "__main__":
    sys.exit(main())
