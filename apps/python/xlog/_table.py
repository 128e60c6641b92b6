"""A result's rows, and the ways to hand them to other libraries."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from xlog import _core

if TYPE_CHECKING:
    import cudf
    import pandas
    import polars
    import pyarrow
    from numpy.typing import NDArray

Value = int | float | str

_ROWS_AT_A_TIME = 1 << 14
_ROWS_SHOWN = 10
_ROWS_IN_HTML = 20


class Table:
    """The distinct rows of one relation, in sorted order. It cannot be changed.

    Any library that reads the Arrow C stream interface takes it as it is, and so does `facts`. Rows that lie on
    the GPU come to the host when anything but `to_dlpack` or `to_cudf` first needs them.
    """

    def __init__(self, rows: _core.Rows, types: Mapping[str, str]) -> None:
        self._rows = rows
        self._types = dict(types)

    @property
    def columns(self) -> dict[str, str]:
        """The name and the declared type of each column."""
        return dict(self._types)

    @property
    def device(self) -> str:
        """Where the rows lie: "cpu", or a GPU as in "cuda:0"."""
        number = self._rows.gpu_number()
        return "cpu" if number is None else f"cuda:{number}"

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[tuple[Value, ...]]:
        for start in range(0, len(self), _ROWS_AT_A_TIME):
            yield from self._slice(start, start + _ROWS_AT_A_TIME)

    def __repr__(self) -> str:
        lines = [list(self._types), *([repr(value) for value in row] for row in self._head(_ROWS_SHOWN))]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines if line]
        rest = ["..."] if len(self) > _ROWS_SHOWN else []
        return "\n".join([*text, *rest, f"({self._size_text()})"])

    def _repr_html_(self) -> str:
        header = "".join(
            f"<th>{_as_html(name)}<br><small>{_as_html(type_name)}</small></th>"
            for name, type_name in self._types.items()
        )
        lines = [f"<tr>{''.join(map(_html_cell, row))}</tr>" for row in self._head(_ROWS_IN_HTML)]
        shown = f", of which the first {_ROWS_IN_HTML} are shown" if len(self) > _ROWS_IN_HTML else ""
        table = f"<table><thead><tr>{header}</tr></thead><tbody>{''.join(lines)}</tbody></table>"
        # These classes keep a notebook from reading the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<small>{self._size_text()}{shown}</small></div>'

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.to_arrow_stream()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a table lies in columns, so one array of all of them is a copy")
        return self.to_numpy() if dtype is None else self.to_numpy().astype(dtype)

    def to_list(self) -> list[tuple[Value, ...]]:
        """A tuple for each row."""
        return list(self)

    def to_dict(self) -> dict[str, list[Value]]:
        """A list for each column."""
        return {name: self._rows.to_list(index, 0, len(self)) for index, name in enumerate(self._types)}

    def to_numpy(self, column: str | None = None) -> NDArray[Any]:
        """One column, which for numbers is read-only and no copy, or all of them.

        All of them make a matrix where they are of one type, and else a structured array. Texts are objects.
        """
        import numpy

        if column is not None:
            index = self._index(column)
            numbers = self._rows.to_array(index)
            if numbers is None:
                return numpy.array(self._rows.to_list(index, 0, len(self)), object)
            # NumPy has two types of 64-bit integer, and its name gives the usual one.
            return numbers.view(numbers.dtype.name)
        arrays = self._arrays()
        if len({array.dtype for array in arrays.values()}) > 1:
            fields = [(name, array.dtype) for name, array in arrays.items()]
            return numpy.asarray(numpy.rec.fromarrays(list(arrays.values()), fields))
        return numpy.column_stack(list(arrays.values())) if arrays else numpy.empty((len(self), 0), numpy.int64)

    def to_dlpack(self, column: str) -> Any:
        """One column of numbers where it lies, with `__dlpack__`. It is no copy, so do not write to it."""
        numbers = self._rows.to_dlpack(self._index(column))
        if numbers is None:
            raise TypeError(f"DLPack holds only numbers, and the column {column} is of type {self._types[column]}")
        return numbers

    def to_pandas(self) -> pandas.DataFrame:
        """A copy, which needs no pyarrow."""
        import pandas

        return pandas.DataFrame(self._arrays(), index=pandas.RangeIndex(len(self)))

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self)

    def to_arrow(self) -> pyarrow.Table:
        """No copy."""
        import pyarrow

        return pyarrow.table(self)

    def to_cudf(self) -> cudf.DataFrame:
        """A copy. Rows that lie on the GPU stay there."""
        import cudf
        import cupy

        if self.device == "cpu":
            return cudf.DataFrame.from_arrow(self.to_arrow())
        copies = {name: cupy.from_dlpack(self.to_dlpack(name)).copy() for name in self._types}
        return cudf.DataFrame({name: cudf.Series(copy, nan_as_null=False) for name, copy in copies.items()})

    def _index(self, column: str) -> int:
        return {name: index for index, name in enumerate(self._types)}[column]

    def _size_text(self) -> str:
        place = "" if self.device == "cpu" else f" on {self.device}"
        return f"{len(self)} {'row' if len(self) == 1 else 'rows'}{place}"

    def _head(self, count: int) -> Iterator[tuple[Value, ...]]:
        return Table(self._rows.head(count), self._types)._slice(0, count)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: self.to_numpy(name) for name in self._types}

    def _slice(self, start: int, stop: int) -> Iterator[tuple[Value, ...]]:
        columns = [self._rows.to_list(index, start, stop) for index in range(len(self._types))]
        return zip(*columns, strict=True) if columns else iter([()] * len(self))


def _as_html(text: str) -> str:
    """A symbol that is not UTF-8 has surrogates, which no page could hold."""
    return html.escape(text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace"))


def _html_cell(value: Value) -> str:
    if isinstance(value, str):
        return f'<td style="text-align: left; white-space: pre-wrap">{_as_html(value)}</td>'
    return f'<td style="text-align: right">{value}</td>'
