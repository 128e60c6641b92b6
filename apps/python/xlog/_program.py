"""Programs and their results."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from xlog import _core, _evaluation
from xlog._errors import UsageError, warn
from xlog._evaluation import Options, Path
from xlog._facts import view_of_table
from xlog._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack

Facts = Mapping[str, Any] | Path | None
T = TypeVar("T")


class Result(Mapping[str, Table]):
    """The table of each relation with an `.output`, by name."""

    sizes: dict[str, int]
    """The rows of each relation with an `.output` or a `.printsize`."""
    statistics: dict[str, Any]
    """What `--stats` would write."""

    def __init__(self, tables: dict[str, Table], sizes: dict[str, int], statistics: dict[str, Any]) -> None:
        self._tables = tables
        self.sizes = sizes
        self.statistics = statistics

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            raise KeyError(f"the program has no .output {name}; it has {', '.join(self._tables) or 'none'}")
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"<xlog.Result {self.sizes}>"


class Source:
    """A program's text or file, and how to compile it."""

    def __init__(self, source: Path, options: _core.CompileOptions) -> None:
        self._text = source if isinstance(source, str) and not re.fullmatch(r"\S+\.dl", source) else None
        self._options = options
        self.name = os.fspath(source) if self._text is None else "program.dl"

    def compiled(self) -> _core.Compiled:
        if self._text is None:
            return _core.Compiled.of_file(self.name, self._options)
        return _core.Compiled.of_text(self._text, self.name, self._options)

    def parsed(self) -> _core.ProgramText:
        if self._text is None:
            return _core.ProgramText.of_file(self.name, self._options)
        return _core.ProgramText.of_text(self._text, self.name, self._options)


class Program:
    """A compiled program, for any number of runs, from any number of threads.

    `source` is the text, or the path of a file. A string without spaces that ends in ".dl" is a path.
    The other arguments are those of the command line's -M, -I, --word-size, --legacy and --no-preprocessor.
    """

    inputs: dict[str, dict[str, str]]
    """For each relation with an `.input`, the name and the type of each column."""
    outputs: dict[str, dict[str, str]]
    """Likewise for `.output`."""

    def __init__(
        self,
        source: Path,
        *,
        macros: Mapping[str, object] | None = None,
        include_folders: Sequence[Path] = (),
        word_size: int = 64,
        legacy: bool = False,
        preprocess: bool = True,
    ) -> None:
        if word_size not in (32, 64):
            raise UsageError(f"error: word_size takes 32 or 64, not {word_size!r}")
        options = _core.CompileOptions()
        options.macros = [f"{name}={value}" for name, value in (macros or {}).items()]
        options.include_folders = include_folders
        options.word_size = word_size
        options.legacy = legacy
        options.preprocess = preprocess
        self._source = Source(source, options)
        self._compiled = self._source.compiled()
        self.inputs = {name: dict(columns) for name, columns in self._compiled.inputs()}
        self.outputs = {name: dict(columns) for name, columns in self._compiled.outputs()}
        warn(self._compiled.warnings())

    def run(self, facts: Facts = None, **options: Unpack[Options]) -> Result:
        """As `xlog.run`."""

        def evaluate(evaluation: _core.Evaluation) -> Result:
            evaluation.run()
            on_gpu = bool(options.get("keep_on_gpu"))
            tables = {name: Table(evaluation.read(name, on_gpu), columns) for name, columns in self.outputs.items()}
            sizes = {name: evaluation.size(name) for name in [*tables, *dict(self._compiled.printed_sizes())]}
            return Result(tables, sizes, json.loads(evaluation.statistics()))

        return self._with_facts(facts, options, evaluate)

    def explain(self, facts: Facts = None, **options: Unpack[Options]) -> str:
        """As `xlog.explain`."""
        return self._with_facts(facts, options, _core.Evaluation.explain)

    def _with_facts(self, facts: Facts, options: Options, step: Callable[[_core.Evaluation], T]) -> T:
        evaluation = _evaluation.begin(self._compiled, self._source.name, options)
        load = _loader(facts)

        def work() -> T:
            load(evaluation)
            return step(evaluation)

        try:
            return _evaluation.finish(evaluation, work, options.get("timeout"))
        finally:
            warn(evaluation.warnings())


def _loader(facts: Facts) -> Callable[[_core.Evaluation], None]:
    """Reads Python's objects now, since some, such as a database's cursor, belong to the caller's thread."""
    if isinstance(facts, str | os.PathLike):
        return lambda evaluation: evaluation.add_folder(facts)
    if facts is not None and not isinstance(facts, Mapping):
        raise TypeError(f"facts must map relations' names to their rows, or be a folder, not {type(facts).__name__}")
    sources = {
        name: rows if isinstance(rows, str | os.PathLike) else view_of_table(rows, name)
        for name, rows in (facts or {}).items()
    }

    def load(evaluation: _core.Evaluation) -> None:
        for name in list(sources):
            source = sources.pop(name)
            if isinstance(source, _core.InputTable):
                evaluation.add_table(name, source)
            else:
                evaluation.add_file(name, source)

    return load


def source_of(program: Program | Path) -> Source:
    return program._source if isinstance(program, Program) else Source(program, _core.CompileOptions())


def _compiled(program: Program | Path) -> Program:
    return program if isinstance(program, Program) else Program(program)


def run(program: Program | Path, facts: Facts = None, **options: Unpack[Options]) -> Result:
    """Evaluates a program, and returns its outputs. It writes no file.

    Args:
        program: The text, the path of a file, or a `Program`.
        facts: The folder of the fact files, or for each `.input` one of: a pandas, Polars, Arrow or cuDF table, a
            NumPy or DLPack array, a dict of columns, a list of rows, or the path of a file.
        backend: "auto", "cpu" or "gpu".
        jobs: The most threads to use.
        memory: The bytes that the backend may use: the device's on the GPU, the host's on the CPU.
        host_memory: The bytes that the process may use on the host.
        timeout: The seconds after which to give up.
        strict: Guess nothing about fact files.
        keep_on_gpu: Run on the GPU, and leave the results there whose columns are all numbers.
        libraries: The shared libraries of user-defined functors, as for -l.
        library_folders: Where they are, as for -L.

    Raises:
        ProgramError, UsageError, LimitError: With the message that the command line would print.
    """
    return _compiled(program).run(facts, **options)


def explain(program: Program | Path, facts: Facts = None, **options: Unpack[Options]) -> str:
    """The plan that `run` would begin with. An input without facts counts as empty."""
    return _compiled(program).explain(facts, **options)
