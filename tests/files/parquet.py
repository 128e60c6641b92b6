"""Parquet files that pyarrow wrote or reads. usage: parquet.py XLOG"""

import datetime
import json
import math
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    print("skipped: this Python has no pyarrow")
    sys.exit(77)

XLOG = Path(sys.argv.pop(1)).absolute()


class Parquet(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def put(self, columns, name="r.parquet", **options):
        pq.write_table(pa.table(columns), self.folder / name, **options)

    def xlog(self, program, *flags, binary=XLOG, **options):
        (self.folder / "p.dl").write_text(program)
        command = [binary, "run", "p.dl", "-D", "out", "--backend", "cpu", *flags]
        return subprocess.run(command, cwd=self.folder, capture_output=True, errors="replace", **options)

    def copy(self, columns, parameters="", *flags):
        done = self.xlog(f".decl r({columns})\n.input r({parameters})\n.output r", *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        return (self.folder / "out/r.csv").read_text()

    def refusal(self, columns, parameters="IO=parquet", *flags):
        done = self.xlog(f".decl r({columns})\n.input r({parameters})\n.output r", *flags)
        self.assertEqual(done.returncode, 1, done.stderr)
        return done.stderr

    def test_a_file_stands_in_for_a_fact_file_or_is_named(self):
        self.put({"a": [3, 1], "b": ["x", "y"]})
        for parameters in ("", "IO=parquet", 'filename="r.parquet"'):
            self.assertEqual(self.copy("n: number, s: symbol", parameters), "1\ty\n3\tx\n")
        self.assertIn("r.facts", self.refusal("n: number, s: symbol", "", "--strict"))
        (self.folder / "r.csv").write_text("1,z\n")
        self.assertIn("could each stand", self.refusal("n: number, s: symbol", ""))
        shutil.move(self.folder / "r.parquet", self.folder / "r.facts")
        self.assertIn("IO=parquet", self.refusal("n: number, s: symbol", ""))

    def test_columns_go_by_name_or_by_number_and_others_are_not_read(self):
        self.put({"nested": [{"p": 1, "q": [2]}], "y": [2], "day": [datetime.date(2020, 1, 1)], "x": [1]})
        self.assertEqual(self.copy("x: number, y: number"), "1\t2\n")
        self.assertEqual(self.copy("a: number, b: number, c: float", 'columns="3:1:3"'), "1\t2\t1\n")
        self.assertIn("but was given 4", self.refusal("a: number, b: number"))
        self.assertIn("4 columns", self.refusal("a: number", 'IO=parquet, columns="4"'))
        self.assertIn("nested", self.refusal("nested: symbol"))
        self.assertIn("date", self.refusal("day: number"))

    def test_types_and_codecs(self):
        columns = {
            "a": pa.array([-128], pa.int8()),
            "b": pa.array([2**64 - 1], pa.uint64()),
            "c": pa.array([0.5], pa.float32()),
            "d": pa.array(["é"]).dictionary_encode(),
            "e": pa.array([b"bytes"]),
            "f": [True],
        }
        for codec in ("none", "snappy", "gzip", "zstd", "lz4"):
            self.put(columns, compression=codec)
            rows = self.copy("a: number, b: unsigned, c: float, d: symbol, e: symbol, f: number")
            self.assertEqual(rows, f"-128\t{2**64 - 1}\t0.5\té\tbytes\t1\n")

    def test_a_value_that_does_not_fit_is_located(self):
        for bad, reason in ((None, "missing"), (-1, "out of range")):
            self.put({"n": [*range(600_000), bad]}, row_group_size=70_000)
            message = self.refusal("n: unsigned")
            self.assertIn("r.parquet: error: in row 600001, column n of r", message)
            self.assertIn(reason, message)

    def test_a_damaged_file_is_refused(self):
        self.put({"n": range(1000)}, write_page_checksum=True, compression="none", use_dictionary=False)
        whole = (self.folder / "r.parquet").read_bytes()
        for damaged in (b"", whole[:-20], whole[:2000] + b"\xff" + whole[2001:]):
            (self.folder / "r.parquet").write_bytes(damaged)
            self.assertIn("r.parquet: error: cannot read it as Parquet", self.refusal("n: number"))

    def test_symbols_are_numbered_as_from_text(self):
        names = [f"n{i * 7919 % 50_021}" for i in range(100_000)]
        self.put({"a": names, "b": names[::-1]}, row_group_size=30_000)
        (self.folder / "r.facts").write_text("".join(f"{a}\t{b}\n" for a, b in zip(names, names[::-1], strict=True)))
        results = set()
        for io, jobs in (("file", "1"), ("parquet", "1"), ("parquet", "3")):
            rules = ".decl o(s: symbol, n: number)\n.output o\no(b, ord(b)) :- r(_, b)."
            self.assertEqual(
                self.xlog(f".decl r(a: symbol, b: symbol)\n.input r(IO={io})\n{rules}", "-j", jobs).stderr, ""
            )
            results.add((self.folder / "out/o.csv").read_text())
        self.assertEqual(len(results), 1)

    def test_rows_that_no_rule_wants_are_left_out(self):
        self.put({"n": list(range(1000)), "s": [f"s{i % 10}" for i in range(1000)]}, row_group_size=300)
        program = ".decl r(n: number, s: symbol)\n.input r(IO=parquet)\n.decl o(n: number)\n.output o\n"
        self.xlog(program + 'o(n) :- r(n, "s7"), n >= 970.', "--stats", "stats.json")
        self.assertEqual((self.folder / "out/o.csv").read_text(), "977\n987\n997\n")
        relations = json.loads((self.folder / "stats.json").read_text())["relations"]
        self.assertEqual([relation["rows"] for relation in relations if relation["name"] == "r"], [3])

    def test_results_are_typed_sorted_and_read_back(self):
        declaration = ".type P = [n: number, s: symbol]\n.decl r(n: number, u: unsigned, f: float, s: symbol, p: P)\n"
        facts = r'r(2, 18446744073709551615, 1.0 / 0.0, "a\tb\n", [1, "x, y"]). r(-1, 0, 0.1, "", nil).'
        self.assertEqual(self.xlog(f"{declaration}.output r(IO=parquet)\n{facts}").returncode, 0)
        table = pq.read_table(self.folder / "out/r.parquet")
        self.assertEqual(table.schema.types, [pa.int64(), pa.uint64(), pa.float64(), pa.string(), pa.string()])
        rows = [(-1, 0, 0.1, "", "nil"), (2, 2**64 - 1, math.inf, "a\tb\n", '[1, "x, y"]')]
        self.assertEqual([tuple(row.values()) for row in table.to_pylist()], rows)
        self.xlog(f'{declaration}.input r(filename="out/r.parquet")\n.output r(filename="again.parquet")')
        self.assertEqual((self.folder / "out/again.parquet").read_bytes(), (self.folder / "out/r.parquet").read_bytes())

    def test_a_result_may_be_empty_or_large(self):
        for count in (0, 1_200_000):
            files = set()
            for jobs in ("1", "3"):
                self.xlog(f".decl r(n: number)\n.output r(IO=parquet)\nr(n) :- n = range(0, {count}).", "-j", jobs)
                files.add((self.folder / "out/r.parquet").read_bytes())
            self.assertEqual(pq.read_table(self.folder / "out/r.parquet")["n"].to_pylist(), list(range(count)))
            self.assertEqual(len(files), 1)

    def test_a_failed_write_leaves_the_earlier_result(self):
        (self.folder / "out").mkdir()
        (self.folder / "out/r.parquet").write_text("earlier")
        (self.folder / "r.facts").write_bytes(b"\xe9\n")
        done = self.xlog(".decl r(s: symbol)\n.input r\n.output r(IO=parquet)")
        self.assertEqual((done.returncode, "not UTF-8" in done.stderr), (1, True))
        done = self.xlog(
            ".decl r(n: number)\n.output r(IO=parquet)\nr(n) :- n = range(0, 100000).",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
        self.assertEqual((done.returncode, "cannot write out/r.parquet" in done.stderr), (1, True))
        self.assertEqual(
            [(file.name, file.read_text()) for file in (self.folder / "out").iterdir()], [("r.parquet", "earlier")]
        )

    def test_a_build_without_the_plugin_says_so_before_it_evaluates(self):
        alone = shutil.copy(XLOG, self.folder)
        self.put({"n": [1]})
        for rest in (".input r\n.output r", ".output r(IO=parquet)\nr(0). r(n + 1) :- r(n)."):
            done = self.xlog(f".decl r(n: number)\n{rest}", "--timeout", "20", binary=alone)
            self.assertEqual((done.returncode, "-DXLOG_PARQUET=ON" in done.stderr), (1, True))


unittest.main()
