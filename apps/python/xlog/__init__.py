"""A Datalog engine for the GPU and the CPU.

>>> import xlog
>>> program = '''
...     .decl edge(x: number, y: number) .input edge
...     .decl path(x: number, y: number) .output path
...     path(x, y) :- edge(x, y).
...     path(x, z) :- path(x, y), edge(y, z).
... '''
>>> xlog.run(program, facts={"edge": [(1, 2), (2, 3)]})["path"].to_list()
[(1, 2), (1, 3), (2, 3)]
"""

from xlog._core import version as __version__
from xlog._database import Change, Changes, Database, Derivation
from xlog._errors import Error, LimitError, ProgramError, ProgramWarning, UsageError
from xlog._evaluation import gpu_name
from xlog._program import Program, Result, explain, run
from xlog._table import Table

__all__ = [
    "Change",
    "Changes",
    "Database",
    "Derivation",
    "Error",
    "LimitError",
    "Program",
    "ProgramError",
    "ProgramWarning",
    "Result",
    "Table",
    "UsageError",
    "__version__",
    "explain",
    "gpu_name",
    "run",
]
