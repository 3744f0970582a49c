"""Tracks which threads could still make a call. A wait is part of a deadlock only if no other thread could."""

import sys
import threading
import weakref

from ._worker import Worker


class _Token:
    """Lives as long as its thread. For a C++ thread, current_thread() would make an object that never goes away."""


_own = threading.local()
_callers: weakref.WeakValueDictionary[int, _Token] = weakref.WeakValueDictionary()


def register_caller() -> None:
    """Counts this thread as a possible caller whenever it is in Python code, which autograd's idle thread is not."""
    if not hasattr(_own, "token"):
        _own.token = _callers[threading.get_ident()] = _Token()


def is_only_caller(besides: Worker | None = None) -> bool:
    """Returns whether this is the main thread, and no other could make a call.

    A thread that has made none yet counts unless it is a daemon, as those of progress bars and data loaders are.
    """
    main = threading.main_thread().ident
    if threading.get_ident() != main:
        return False
    threads = {thread.ident: thread for thread in threading.enumerate()}

    def could_call(ident: int) -> bool:
        thread = threads.get(ident)
        if isinstance(thread, Worker):
            return thread is not besides and not thread.is_idle()
        return ident in _callers or (thread is not None and not thread.daemon)

    return not any(could_call(ident) for ident in sys._current_frames() if ident != main)
