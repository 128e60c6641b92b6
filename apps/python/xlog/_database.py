"""A program's relations, kept in memory and up to date."""

from __future__ import annotations

import numbers
import operator
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from xlog import _core, _evaluation
from xlog._errors import UsageError, warn
from xlog._evaluation import Options, Path
from xlog._facts import view_of_table
from xlog._program import Facts, Program, source_of
from xlog._table import Table

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")


class Change(NamedTuple):
    """The rows that one relation has gained and lost."""

    gained: Table
    lost: Table


class Changes(Mapping[str, Change]):
    """What an update has done to each relation with an `.output`, by name."""

    maintained: int
    """The strata that followed the changes."""
    recomputed: int
    """Those that were computed again. The others were not reached."""

    def __init__(self, changes: dict[str, Change], maintained: int, recomputed: int) -> None:
        self._changes = changes
        self.maintained = maintained
        self.recomputed = recomputed

    def __getitem__(self, name: str) -> Change:
        if name not in self._changes:
            raise KeyError(f"the program has no .output {name}; it has {', '.join(self._changes) or 'none'}")
        return self._changes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._changes)

    def __len__(self) -> int:
        return len(self._changes)

    def __repr__(self) -> str:
        counts = [f"{name} +{len(gained)} -{len(lost)}" for name, (gained, lost) in self.items() if gained or lost]
        return f"<xlog.Changes {', '.join(counts) or 'none'}>"


@dataclass(frozen=True, repr=False)
class Derivation:
    """Why a fact holds, or why it does not. It is true if the fact holds, and prints as `xlog why` does."""

    holds: bool
    text: str

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return self.text.rstrip("\n")


class Database:
    """Evaluates a program once, and keeps all its relations, to be queried and updated.

    The arguments are those of `xlog.run`, but an input without facts starts empty, and `timeout` holds for each call.
    A call that fails, or that Ctrl-C stops, leaves the database as it was. Calls from several threads take turns.
    """

    def __init__(self, program: Program | Path, facts: Facts = None, **options: Unpack[Options]) -> None:
        source = source_of(program)
        request = _evaluation.request_for(source.name, options)
        self._session = _core.Session(source.parsed(), request)
        self._timeout = options.get("timeout")
        self._turn = threading.Lock()
        keep_on_gpu = bool(options.get("keep_on_gpu"))
        self._call(self._session.load, _gathered(facts, "facts"), _evaluation.process_gpu(), keep_on_gpu)

    def __getitem__(self, name: str) -> Table:
        """All the rows of any declared relation."""
        try:
            return _table(self._call(self._session.read, name))
        except UsageError as error:
            self._relations()  # A closed database is no missing key.
            raise KeyError(str(error).removeprefix("error: ")) from None

    def __iter__(self) -> Iterator[str]:
        return iter([relation.name for relation in self._relations() if relation.is_held])

    def __repr__(self) -> str:
        try:
            return f"<xlog.Database on the {self.backend.upper()} {self.sizes}>"
        except UsageError:
            return "<xlog.Database, closed>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def sizes(self) -> dict[str, int]:
        """The number of rows of each relation."""
        return {relation.name: relation.rows for relation in self._relations() if relation.rows is not None}

    @property
    def backend(self) -> Literal["cpu", "gpu"]:
        """Where the rows lie."""
        return "gpu" if self._call(self._session.is_on_gpu) else "cpu"

    @property
    def nbytes(self) -> int:
        """What the rows and their indexes take of the backend's memory."""
        return self._call(self._session.used_bytes)

    def query(self, body: str, /, **parameters: object) -> Table:
        """The values of the variables for which the body of a rule holds.

        A parameter gives the variable of its name a value, which needs no quoting: `query("path(x, y)", x=name)`.
        """
        return _table(self._call(self._session.query, _encoded(body), _values(parameters)))

    def why(self, fact: str) -> Derivation:
        """A shortest derivation of a fact such as `path(1, 9)`, or the reason why there is none."""
        return Derivation(*self._call(self._session.why, _encoded(fact)))

    def update(self, insert: Facts = None, delete: Facts = None) -> Changes:
        """Changes the inputs and all that follows from them, at once. A row that is in both stays."""
        rows = _gathered(insert, "insert"), _gathered(delete, "delete")
        outputs, maintained, recomputed = self._call(self._session.update, *rows)
        changes = {name: Change(_table(gained), _table(lost)) for name, (gained, lost) in outputs.items()}
        return Changes(changes, maintained, recomputed)

    def extend(self, statements: str) -> None:
        """Adds declarations, rules and directives to the program."""
        self._call(self._session.extend, _encoded(statements))

    def explain(self) -> str:
        """The plan of a full evaluation of the facts that the database has now."""
        return self._call(self._session.explain)

    def close(self) -> None:
        """Frees the memory now. Tables stay good."""
        with self._turn:
            self._session.close()

    def _relations(self) -> list[_core.RelationInfo]:
        return self._call(self._session.relations)

    def _call(self, method: Callable[..., T], *arguments: object) -> T:
        with self._turn:
            self._session.cancel(False)
            try:
                return _evaluation.stoppably(
                    lambda: method(*arguments), lambda: self._session.cancel(True), self._timeout
                )
            finally:
                warn(self._session.take_warnings())


def _table(typed_rows: tuple[_core.Rows, list[tuple[str, str]]]) -> Table:
    return Table(typed_rows[0], dict(typed_rows[1]))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _value(name: str, value: Any) -> int | float | bytes:
    if isinstance(value, str | bytes):
        return _encoded(value) if isinstance(value, str) else value
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= operator.index(value) < 2**64:
            raise UsageError(f"error: the parameter {name} does not fit 64 bits")
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    raise TypeError(f"the parameter {name} must be an int, a float or a str, not {type(value).__name__}")


def _values(parameters: Mapping[str, object]) -> dict[str, int | float | bytes]:
    return {name: _value(name, value) for name, value in parameters.items()}


def _gathered(facts: Facts, argument: str) -> _core.Facts:
    """Reads Python's objects now, since some, such as a database's cursor, belong to the caller's thread."""
    gathered = _core.Facts()
    if isinstance(facts, str | os.PathLike):
        gathered.add_folder(facts)
    elif isinstance(facts, Mapping):
        for name, rows in facts.items():
            if isinstance(rows, str | os.PathLike):
                gathered.add_file(name, rows)
            else:
                gathered.add_table(name, view_of_table(rows, name))
    elif facts is not None:
        kind = type(facts).__name__
        raise TypeError(f"{argument} must map relations' names to their rows, or be a folder, not {kind}")
    return gathered
