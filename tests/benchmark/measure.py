"""Runs one workload in a process of its own, on xlog or on DuckDB."""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from workload import Workload


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Measurement:
    answer: int
    wall_ms: float
    load_ms: float
    evaluate_ms: float
    write_ms: float
    peak_mib: float  # The device's where it was used, else the host's.
    operators: list[str]
    megabytes_per_second: float | None


@dataclass(frozen=True)
class Bench:
    xlog: Path
    folder: Path  # For graphs and results.
    flags: list[str]
    limit: float  # Seconds for one process.

    def graph_file(self, graph: str) -> Path:
        """Generates the graph on first use."""
        path = self.folder / f"{graph.replace(' ', '_')}.facts"
        if not path.exists():
            with path.open("wb") as out:
                subprocess.run([self.xlog.with_name("generate_graph"), *graph.split()], stdout=out, check=True)
        return path

    def timed(self, command: list[str | Path]) -> tuple[str, float]:
        """The standard output, and the milliseconds of the whole process."""
        start = time.perf_counter()
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=self.limit, check=False)
        except subprocess.TimeoutExpired:
            raise Failure(f"no answer in {self.limit:g} s") from None
        if done.returncode != 0:
            raise Failure(f"status {done.returncode}: {done.stderr.strip()[-300:]}")
        return done.stdout, 1000 * (time.perf_counter() - start)

    def fresh_job(self, workload: Workload) -> Path:
        job = self.folder / "job"
        shutil.rmtree(job, ignore_errors=True)
        job.mkdir()
        (job / "program.dl").write_text(workload.program)
        for name, graph in workload.graphs.items():
            (job / f"{name}.facts").symlink_to(self.graph_file(graph))
        return job

    def on_xlog(self, workload: Workload) -> Measurement:
        job = self.fresh_job(workload)
        forced = ["--operator", workload.operator] if workload.operator else []
        places: list[str | Path] = ["--facts", job, "--output", job, "--stats", job / "stats.json"]
        printed, wall_ms = self.timed([self.xlog, "run", job / "program.dl", *places, *forced, *self.flags])
        stats = json.loads((job / "stats.json").read_text())
        seconds = stats["seconds"]
        speed = None
        if workload.throughput:
            moved = job / ("edge.facts" if workload.throughput == "load" else "result.csv")
            speed = moved.stat().st_size / 1e6 / seconds[workload.throughput]
        return Measurement(
            answer=read_answer(job, printed),
            wall_ms=wall_ms,
            load_ms=1000 * seconds["load"],
            evaluate_ms=1000 * seconds["evaluate"],
            write_ms=1000 * seconds["write"],
            peak_mib=(stats["peak_bytes"]["device"] or stats["peak_bytes"]["host"]) / 2**20,
            operators=sorted({rule["operator"] for rule in stats["rules"]}),
            megabytes_per_second=speed,
        )

    def with_updates(self, workload: Workload, updates: int) -> str:
        """The report of time_updates, which fails if the last state differs in size from a fresh run."""
        job = self.fresh_job(workload)
        tool = self.xlog.with_name("time_updates")
        return self.timed([tool, job / "program.dl", "--facts", job, "--updates", str(updates), *self.flags])[0]

    def on_duckdb(self, graph: str, sql: str, threads: int | None) -> tuple[int, float]:
        """The answer, and the milliseconds from reading the file to having it."""
        script = Path(__file__).with_name("duckdb_query.py")
        printed, _ = self.timed([sys.executable, script, self.graph_file(graph), sql, str(threads or 0)])
        answer, milliseconds = printed.split()
        return int(answer), float(milliseconds)


def read_answer(job: Path, printed: str) -> int:
    if (job / "total.csv").exists():
        return int((job / "total.csv").read_text() or 0)  # A sum over no match has no row.
    if (job / "result.csv").exists():
        with (job / "result.csv").open("rb") as rows:
            return sum(block.count(b"\n") for block in iter(lambda: rows.read(1 << 22), b""))
    return int(printed.removeprefix("result\t"))
