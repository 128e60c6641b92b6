"""What the command line reports on standard error, as exceptions and warnings with the same text."""

import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import ClassVar


class Error(Exception):
    """The base of xlog's errors. `status` is the exit status that the command line would give."""

    __module__ = "xlog"
    status: ClassVar[int]


class ProgramError(Error):
    """A mistake in the program or its facts. The message lists all that were found."""

    __module__ = "xlog"
    status = 1


class UsageError(Error, ValueError):
    """A wrong option, or facts for a relation that takes none."""

    __module__ = "xlog"
    status = 2


class LimitError(Error):
    """Out of memory or time, or no usable GPU under backend="gpu"."""

    __module__ = "xlog"
    status = 3


class ProgramWarning(UserWarning):
    """Something in the program or its facts that is probably a mistake."""

    __module__ = "xlog"


def warn(messages: Iterable[str]) -> None:
    """Blames the first caller outside this package."""
    package = os.path.dirname(__file__)
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and os.path.dirname(frame.f_code.co_filename) == package:
        frame = frame.f_back
        level += 1
    for message in messages:
        warnings.warn(message, ProgramWarning, stacklevel=level)
