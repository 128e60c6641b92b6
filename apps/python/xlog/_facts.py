"""Turns whatever holds rows into a view that the engine can read.

No library is imported here on the chance that it is in use: whoever passes its tables has imported it.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from xlog._core import InputColumn, InputTable
from xlog._errors import ProgramError
from xlog._evaluation import process_gpu
from xlog._table import Table

_WIDE_TYPES = {"b": "int64", "i": "int64", "u": "uint64", "f": "float64"}
_DLPACK_HOST = 1


def view_of_table(table: Any, relation: str) -> InputTable:
    if _is_of(table, "pandas", "DataFrame") or _is_of(table, "cudf", "DataFrame"):
        return _of_columns(table.items())
    if _is_of(table, "pandas", "Series") or _is_of(table, "cudf", "Series"):
        return _of_columns([("", table)])
    if isinstance(table, Table) and table.device != "cpu":
        return _of_columns((name, table.to_dlpack(name)) for name in table.columns)
    if array := _of_dlpack(table):
        return array
    if arrow := _of_arrow(table):
        return arrow
    if isinstance(table, Mapping):
        return _of_columns(table.items())
    if hasattr(table, "__array__"):
        return _of_array(table, relation)
    if isinstance(table, Iterable) and not isinstance(table, bytes | bytearray):
        return _of_rows(list(table), relation)
    raise TypeError(f"the facts of {relation} must be a table, an array, rows or a path, not {type(table).__name__}")


def _is_of(value: object, library: str, class_name: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, class_name))


def _of_dlpack(array: Any) -> InputTable | None:
    """On the host, NumPy's and Arrow's own interfaces come first, since they also know of texts and missing values."""
    if not hasattr(array, "__dlpack__") or hasattr(array, "__arrow_c_array__") or hasattr(array, "__arrow_c_stream__"):
        return None
    if hasattr(array, "__array__") and array.__dlpack_device__()[0] == _DLPACK_HOST:
        return None
    return InputTable.of_dlpack(array, process_gpu())


def _of_arrow(table: Any) -> InputTable | None:
    if hasattr(table, "__arrow_c_stream__"):
        return InputTable.of_arrow_stream(table.__arrow_c_stream__())
    if hasattr(table, "__arrow_c_array__"):
        return InputTable.of_arrow_array(*table.__arrow_c_array__())
    return None


def _of_columns(named_values: Iterable[tuple[object, Any]]) -> InputTable:
    columns = []
    for name, values in named_values:
        columns.append(_column(values, name))
        columns[-1].name = name if isinstance(name, str) else ""
    return InputTable(columns, columns[0].rows if columns else 0)


def _of_array(table: Any, relation: str) -> InputTable:
    import numpy

    array = table if isinstance(table, numpy.ma.MaskedArray) else numpy.asarray(table)
    if array.ndim == 1 and array.dtype.names:
        return _of_columns((name, array[name]) for name in array.dtype.names)
    if array.ndim == 1 and (array.dtype.kind == "O" or array.size == 0):
        return _of_rows(array.tolist(), relation)
    if array.ndim not in (1, 2):
        raise ProgramError(f"error: the array given for {relation} has {array.ndim} dimensions, but a table has two")
    return _of_columns(enumerate([array] if array.ndim == 1 else array.T))


def _is_row(value: object) -> bool:
    if isinstance(value, str | bytes):
        return False
    return isinstance(value, Sequence | Mapping) or getattr(value, "ndim", 0) == 1


def _of_rows(rows: list[Any], relation: str) -> InputTable:
    if not rows or not _is_row(rows[0]):
        return _of_columns([("", rows)] if rows else [])
    first = rows[0]
    # Looking at each row in Python would take longer than all the rest.
    if isinstance(first, Mapping) or len(set(map(type, rows))) > 1 or len(set(map(len, rows))) > 1:
        _require_shape_of_first(rows, relation)
    keys = first if isinstance(first, Mapping) else range(len(first))
    return _of_columns((key, [row[key] for row in rows]) for key in keys) if keys else InputTable([], len(rows))


def _require_shape_of_first(rows: list[Any], relation: str) -> None:
    def shape(row: Any) -> object:
        return (row.keys() if isinstance(row, Mapping) else len(row)) if _is_row(row) else None

    wanted = shape(rows[0])
    for number, row in enumerate(rows, 1):
        if shape(row) != wanted:
            raise ProgramError(f"error: row {number} of {relation} has other columns than row 1: {row!r:.80}")


def _column(values: Any, name: object) -> InputColumn:
    if _is_of(values, "pandas", "Series"):
        return _pandas_column(values).with_nan_missing()
    if _is_of(values, "cudf", "Series"):
        return _cudf_column(values, name)
    if array := _of_dlpack(values):
        if len(array.columns) != 1:
            raise TypeError(f"the column {name!r} must have one dimension, not 2")
        return array.columns[0]
    if (arrow := _of_arrow(values)) and len(arrow.columns) == 1:
        return arrow.columns[0]
    if hasattr(values, "__array__"):
        return _numpy_column(values, name)
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | set | frozenset):
        return InputColumn.of_list(list(values))
    raise TypeError(f"the column {name!r} must be a list or an array, not {type(values).__name__}")


def _cudf_column(series: Any, name: object) -> InputColumn:
    """Only NumPy's own types can become a CuPy array, and pandas' and Arrow's name the one that they hold."""
    dtype = getattr(series.dtype, "numpy_dtype", series.dtype)
    if getattr(dtype, "kind", None) in _WIDE_TYPES and series.null_count == 0 and len(series) != 0:
        return _column((series if dtype is series.dtype else series.astype(dtype)).to_cupy(), name)
    return _column(series.to_arrow(), name)


def _numpy_column(values: Any, name: object) -> InputColumn:
    import numpy

    array = numpy.asarray(values)
    if array.ndim != 1:
        raise TypeError(f"the column {name!r} must have one dimension, not {array.ndim}")
    if array.dtype.kind in "mM":
        # tolist() would turn some units of time into integers and others not.
        return InputColumn.of_list(list(array))
    if numpy.ma.is_masked(values):
        return InputColumn.of_list(values.tolist())
    if array.dtype.kind not in _WIDE_TYPES:
        return InputColumn.of_list(array.tolist())
    return InputColumn.of_array(numpy.require(array, _WIDE_TYPES[array.dtype.kind], ["C", "A"]))


def _pandas_column(series: Any) -> InputColumn:
    """A frame's own Arrow stream would need pyarrow, and would bring its index along as one more column."""
    import numpy

    if isinstance(series.dtype, numpy.dtype) and series.dtype.kind != "O":
        return _numpy_column(series.to_numpy(), series.name)
    if series.dtype != object and sys.modules.get("pyarrow") and (arrow := _of_arrow(series)):
        return arrow.columns[0]
    return InputColumn.of_list(series.to_numpy(object, na_value=None).tolist())
