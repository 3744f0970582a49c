"""Which threads could still make a call. A wait is part of a deadlock only if none could."""

import sys
import threading
import weakref

from ._line import Line


class _Token:
    """It lives as long as its thread. Asking for the Thread would leave a lasting one behind for a thread of C++'s."""


_own = threading.local()
_callers: weakref.WeakValueDictionary[int, _Token] = weakref.WeakValueDictionary()


def note_caller() -> None:
    """From now on the current thread counts, whenever it is in Python code. Autograd's is not while it is idle."""
    if not hasattr(_own, "token"):
        _own.token = _callers[threading.get_ident()] = _Token()


def is_alone(besides: Line | None = None) -> bool:
    """Returns whether this is the main thread, and no other could make a call.

    A thread that has made none yet counts unless it is a daemon, as those of progress bars and data loaders are.
    """
    main = threading.main_thread().ident
    if threading.get_ident() != main:
        return False
    threads = {thread.ident: thread for thread in threading.enumerate()}

    def could_call(ident: int) -> bool:
        thread = threads.get(ident)
        if isinstance(thread, Line):
            return thread is not besides and not thread.is_idle()
        return ident in _callers or (thread is not None and not thread.daemon)

    return not any(could_call(ident) for ident in sys._current_frames() if ident != main)
