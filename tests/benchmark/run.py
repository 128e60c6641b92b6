#!/usr/bin/env python3
"""Times xlog on generated graphs, and checks each answer against a closed form or another workload."""

import argparse
import fnmatch
import importlib.util
import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

import analysis
import files
import patterns
import recursion
from measure import Bench, Failure, Measurement
from workload import Workload

HEADER = f"{'workload':28}{'wall ms':>9}{'load':>8}{'evaluate':>10}{'write':>8}{'peak MiB':>10}{'answer':>21}  notes"


@dataclass
class Result:
    workload: Workload
    measurement: Measurement | None = None
    duckdb_answer: int | None = None
    duckdb_ms: float | None = None
    duckdb_failure: str | None = None
    failure: str | None = None

    def line(self) -> str:
        m = self.measurement
        if m is None:
            return f"{self.workload.name:28}FAIL {self.failure}"
        notes = [" ".join(m.operators)]
        if m.megabytes_per_second is not None:
            notes.append(f"{m.megabytes_per_second:.0f} MB/s")
        if self.duckdb_ms is not None:
            notes.append(f"DuckDB {self.duckdb_ms:.0f} ms")
        if self.duckdb_failure:
            notes.append(f"DuckDB: {self.duckdb_failure}")
        times = f"{m.wall_ms:9.1f}{m.load_ms:8.1f}{m.evaluate_ms:10.1f}{m.write_ms:8.1f}"
        return f"{self.workload.name:28}{times}{m.peak_mib:10.1f}{m.answer:21}  {'; '.join(notes)}"


def measure(bench: Bench, workload: Workload, options: argparse.Namespace) -> Result:
    result = Result(workload)
    try:
        runs = sorted((bench.on_xlog(workload) for _ in range(options.runs)), key=lambda run: run.evaluate_ms)
        if len({run.answer for run in runs}) > 1:
            raise Failure("the answer changes from run to run")
        result.measurement = runs[len(runs) // 2]
    except Failure as failure:
        result.failure = str(failure)
    if workload.sql and not options.no_duckdb and importlib.util.find_spec("duckdb"):
        try:
            result.duckdb_answer, result.duckdb_ms = bench.on_duckdb(workload.graph, workload.sql, options.jobs)
        except Failure as failure:
            result.duckdb_failure = str(failure)
    return result


def check_answers(results: list[Result]) -> bool:
    """Reports the answers that differ, and those that had nothing to be compared with."""
    claims: dict[int | str, dict[str, int]] = defaultdict(dict)
    for result in results:
        if result.measurement is None:
            continue
        group = claims[result.workload.answer]
        group[result.workload.name] = result.measurement.answer
        if isinstance(result.workload.answer, int):
            group["the closed form"] = result.workload.answer
        if result.duckdb_answer is not None:
            group["DuckDB"] = result.duckdb_answer
    wrong = [group for group in claims.values() if len(set(group.values())) > 1]
    for group in wrong:
        print("FAIL the answers differ:", ", ".join(f"{name} {answer}" for name, answer in group.items()))
    if alone := [name for group in claims.values() if len(group) == 1 for name in group]:
        print("Not checked, since no workload with the same answer ran:", ", ".join(alone))
    return not wrong


def time_updates(bench: Bench, workloads: list[Workload], small: bool) -> int:
    status = 0
    for workload in workloads:
        try:
            print(f"{workload.name}: {bench.with_updates(workload, 3 if small else 50)}", flush=True)
        except Failure as failure:
            print(f"{workload.name}: FAIL {failure}", flush=True)
            status = 1
    return status


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xlog", type=Path, help="the binary, with generate_graph beside it")
    parser.add_argument("patterns", nargs="*", default=["*"], help="names of workloads, in which * matches anything")
    parser.add_argument("--backend", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument("--jobs", type=int, help="threads, for xlog and DuckDB alike")
    parser.add_argument("--small", action="store_true", help="tiny graphs, to check the answers in seconds")
    parser.add_argument("--updates", action="store_true", help="time updates of a live database, in place of runs")
    parser.add_argument("--runs", type=int, default=1, help="report the run with the median evaluation")
    parser.add_argument("--limit", type=float, default=120, help="seconds for one process")
    parser.add_argument("--no-duckdb", action="store_true", help="leave DuckDB out, even where it is installed")
    parser.add_argument("--list", action="store_true", help="print the workloads' graphs and programs, and run nothing")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    options = parser.parse_intermixed_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.updates and options.json:
        parser.error("--json does not go with --updates")
    tools = ["generate_graph", *(["time_updates"] if options.updates else [])]
    for binary in (options.xlog, *map(options.xlog.with_name, tools)):
        if not options.list and not binary.is_file():
            parser.error(f"there is no {binary}; `scripts/build all` builds it")
    return options


def main() -> int:
    options = parse_options()
    modules = (analysis, recursion, patterns, files)
    known = [workload for module in modules for workload in module.workloads(options.small)]
    chosen = [w for w in known if any(fnmatch.fnmatchcase(w.name, pattern) for pattern in options.patterns)]
    if not chosen:
        sys.exit("No workload matches. There are: " + ", ".join(workload.name for workload in known))
    if options.list:
        print("\n".join(f"// {workload.name}: {workload.graphs}\n{workload.program}" for workload in chosen))
        return 0
    flags = ["--backend", options.backend, *(["--jobs", str(options.jobs)] if options.jobs else [])]
    results = []
    with tempfile.TemporaryDirectory(prefix="xlog-benchmark-") as folder:
        bench = Bench(options.xlog.absolute(), Path(folder), flags, options.limit)
        if options.updates:
            return time_updates(bench, chosen, options.small)
        print(HEADER)
        for workload in chosen:
            results.append(measure(bench, workload, options))
            print(results[-1].line(), flush=True)
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=1))
    return 0 if check_answers(results) and not any(result.failure for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
