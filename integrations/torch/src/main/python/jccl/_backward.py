"""Calls that are made during a backward pass."""

import contextlib
import faulthandler
import functools
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator

import torch

from ._comm import Comm
from ._errors import CommError
from ._line import PASSIVE

# A call that ends this soon after Ctrl-C is left alone, so that an interrupt in a healthy job does its group no harm.
SECONDS_OF_GRACE = 0.5
PIPE_BYTES = 1 << 16

_UNWATCHED = contextlib.nullcontext()


def is_in_backward() -> bool:
    return torch._C._current_graph_task_id() >= 0


def after_backward(action: Callable[[], object]) -> None:
    """What the action raises comes out of backward()."""
    torch.autograd.Variable._execution_engine.queue_callback(action)  # type: ignore[arg-type]


def heeding_ctrl_c(comm: Comm) -> contextlib.AbstractContextManager[None]:
    """Surrounds a wait. A backward pass on a GPU runs on another thread, while the main one waits in C++."""
    if (
        is_in_backward()
        and threading.get_ident() != threading.main_thread().ident
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    ):
        return _watcher().watching(comm)
    return _UNWATCHED


class _Watcher:
    """Aborts the groups of such waits after Ctrl-C, so that the main thread gets back to Python and raises.

    Only faulthandler can watch for a signal from any thread. It writes a traceback, which here only wakes the watcher,
    and then passes the signal on.
    """

    def __init__(self) -> None:
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._writer, False)
        self._lock = threading.Lock()
        self._waits: dict[object, Comm] = {}
        threading.Thread(target=self._serve, name=PASSIVE, daemon=True).start()

    @contextlib.contextmanager
    def watching(self, comm: Comm) -> Iterator[None]:
        wait = object()
        with self._lock:
            faulthandler.register(signal.SIGINT, self._writer, all_threads=False, chain=True)
            self._waits[wait] = comm
        try:
            yield
        finally:
            with self._lock:
                del self._waits[wait]
                if not self._waits:
                    faulthandler.unregister(signal.SIGINT)

    def _serve(self) -> None:
        while os.read(self._reader, 1):
            interrupted = self._waits.copy()
            time.sleep(SECONDS_OF_GRACE)
            os.read(self._reader, PIPE_BYTES)  # It takes the rest of the traceback.
            for wait in interrupted.keys() & self._waits.copy().keys():
                with contextlib.suppress(CommError):
                    interrupted[wait].abort()


_watcher = functools.cache(_Watcher)
