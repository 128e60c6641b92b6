"""Runs the engine so that Ctrl-C and a timeout can stop it, on the one GPU context of the process."""

import math
import operator
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Literal, TypedDict, TypeVar

from xlog import _core
from xlog._errors import LimitError, UsageError

Path = str | os.PathLike[str]
T = TypeVar("T")

# A signal that reaches one of the engine's threads does not wake the waiting one.
_SIGNAL_POLL_SECONDS = 0.05


class Options(TypedDict, total=False):
    """How to evaluate a program. None of it changes a result."""

    backend: Literal["auto", "cpu", "gpu"]
    jobs: int | None
    memory: int | None
    host_memory: int | None
    timeout: float | None
    strict: bool
    keep_on_gpu: bool
    libraries: Sequence[str]
    library_folders: Sequence[Path]


_gpu = _core.Gpu()


def _forget_gpu() -> None:
    """A forked child cannot use its parent's context, and must find that out for itself."""
    global _gpu
    _gpu = _core.Gpu()


os.register_at_fork(after_in_child=_forget_gpu)


def process_gpu() -> _core.Gpu:
    return _gpu


def gpu_name() -> str | None:
    """The GPU that runs will use, or None where there is no usable one. It creates the CUDA context."""
    return _gpu.name()


def _count(options: Options, name: Literal["jobs", "memory", "host_memory"], limit: int) -> int | None:
    value = options.get(name)
    if value is not None and not (hasattr(value, "__index__") and 0 < value <= limit):
        what = f"a number of threads up to {limit}" if name == "jobs" else "a number of bytes, such as 8 << 30"
        raise UsageError(f"error: {name} takes {what}, not {value!r}")
    return None if value is None else operator.index(value)


def request_for(name: str, options: Options) -> _core.Request:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
    backend = options.get("backend", "auto")
    if backend not in _core.Backend.__members__:
        raise UsageError(f"error: backend takes 'auto', 'cpu' or 'gpu', not {backend!r}")
    if options.get("keep_on_gpu"):
        if backend == "cpu":
            raise UsageError("error: keep_on_gpu does not go with backend='cpu'")
        backend = "gpu"
    timeout = options.get("timeout")
    if timeout is not None and not timeout > 0:
        raise UsageError(f"error: timeout takes a positive number of seconds, not {timeout!r}")
    request = _core.Request()
    request.program = name
    request.backend = _core.Backend[backend]
    request.jobs = _count(options, "jobs", 1024)
    request.memory = _count(options, "memory", 2**63) or 0
    request.host_memory = _count(options, "host_memory", 2**63) or 0
    request.strict = bool(options.get("strict"))
    request.libraries = options.get("libraries", [])
    request.library_folders = options.get("library_folders", [])
    return request


def begin(compiled: _core.Compiled, name: str, options: Options) -> _core.Evaluation:
    return _core.Evaluation(compiled, request_for(name, options), _gpu)


def stoppably(work: Callable[[], T], cancel: Callable[[], None], timeout: float | None) -> T:
    """Does the work on another thread, since Python handles signals only between the steps of its main one."""
    outcome: Future[T] = Future()
    ended = threading.Event()

    def work_to_end() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        ended.set()

    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    worker = threading.Thread(target=work_to_end, name="xlog")
    try:
        worker.start()
        while not ended.wait(min(_SIGNAL_POLL_SECONDS, deadline - time.monotonic())):
            if time.monotonic() >= deadline:
                cancel()
                ended.wait()
                # An update that has got through all the same must not be taken for one that failed.
                if outcome.exception() is not None:
                    raise LimitError(f"error: out of time: the run passed its timeout of {timeout} s")
    except BaseException:
        cancel()
        if worker.is_alive():
            worker.join()
        raise
    return outcome.result()


def finish(evaluation: _core.Evaluation, work: Callable[[], T], timeout: float | None) -> T:
    def work_and_close() -> T:
        try:
            return work()
        finally:
            evaluation.close()

    return stoppably(work_and_close, evaluation.cancel, timeout)
