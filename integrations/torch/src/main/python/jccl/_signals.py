"""Keeps Python's signal handlers working beside the JVM's, and while the main thread waits in Java."""

import contextlib
import ctypes
import faulthandler
import os
import signal
from collections.abc import Iterator

from ._threads import is_only_caller

STDERR = 2
# What the main thread tells SignalHandlers.java about itself.
HAS_OTHER_CALLERS, IS_ONLY_CALLER, HAS_RAISED = range(3)
# The JVM suspends its threads with SIGUSR2 unless this names another signal. Java's I/O has SIGRTMAX - 2.
SUSPEND_VARIABLE, SUSPEND_SIGNAL = "_JAVA_SR_SIGNUM", signal.SIGRTMAX - 3


@contextlib.contextmanager
def shared_with_jvm() -> Iterator[None]:
    """Surrounds the start of the JVM, which is when it installs its handlers."""
    _pin_faulthandler()
    if SUSPEND_VARIABLE in os.environ:
        yield
        return
    os.environ[SUSPEND_VARIABLE] = str(SUSPEND_SIGNAL)
    try:
        yield
    finally:
        del os.environ[SUSPEND_VARIABLE]


def _pin_faulthandler() -> None:
    """A healthy JVM raises SIGSEGV and handles it, and passes real faults to the handler that was there before.

    Turning faulthandler on or off would replace the JVM's handler. So it is turned on first and stays on. From then on,
    enable() changes only the file that it reports to, and disable() takes the reports back to stderr.
    """

    def disable() -> bool:
        faulthandler.enable(STDERR)
        return True

    if not faulthandler.is_enabled():
        faulthandler.enable(STDERR)
    faulthandler.disable = disable  # type: ignore[assignment]


class Handlers:
    """Runs the handlers of signals that have arrived. SignalHandlers.java calls it, on the main thread alone."""

    def __init__(self) -> None:
        self._raised: BaseException | None = None
        # A handler can run at the very start of a function, where no "try" covers it and ctypes would drop its
        # exception. A generator resumes inside its "try".
        answers = self._answers()
        next(answers)
        self.callback = ctypes.CFUNCTYPE(ctypes.c_int)(answers.__next__)

    def reraise(self) -> None:
        """Raises what a handler has raised, if one has."""
        raised, self._raised = self._raised, None
        if raised is not None:
            raise raised

    def _answers(self) -> Iterator[int]:
        while True:
            try:
                while True:
                    yield (
                        HAS_RAISED
                        if self._raised is not None
                        else IS_ONLY_CALLER
                        if is_only_caller()
                        else HAS_OTHER_CALLERS
                    )
                    ctypes.pythonapi.PyErr_CheckSignals()
            except GeneratorExit:
                return
            except BaseException as raised:  # noqa: BLE001
                # This frame leaves the traceback, since clearing a traceback's frames would close the generator.
                self._raised = raised.with_traceback(raised.__traceback__ and raised.__traceback__.tb_next)
