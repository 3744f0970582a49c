"""Calls that have been started."""

import concurrent.futures
import math
from collections.abc import Callable
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor
from torch.futures import Future

from ._backward import after_backward, heeding_ctrl_c, is_called_by_ddp, is_in_backward
from ._comm import Comm
from ._errors import CommError, CommTimeoutError
from ._line import Outcome
from ._polling import poll


class Work(dist.Work):
    """Any thread may wait. If a signal's handler raises meanwhile, the call goes on."""

    def __init__(self, comm: Comm, tensors: list[Tensor]) -> None:
        super().__init__()
        self._comm = comm
        self._tensors = tensors
        self._error: BaseException | None = None

    def wait(self, timeout: timedelta = timedelta(0)) -> bool:
        """Without a timeout, the group's own ends the call."""
        try:
            with heeding_ctrl_c(self._comm):
                ended = self._ends_within(timeout.total_seconds() or math.inf)
        except BaseException:
            self._comm.interrupted = True
            raise
        if not ended:
            raise CommTimeoutError(f"The call has not ended within {timeout}. It goes on.")
        if self._error is not None:
            raise self._error
        return True

    def is_completed(self) -> bool:
        return self._ends_within(0)

    def is_success(self) -> bool:
        return self.is_completed() and self._error is None

    def exception(self) -> BaseException | None:
        return self._error if self.is_completed() else None

    def result(self) -> list[Tensor]:
        return self._tensors

    def get_future(self) -> "Future[list[Tensor]]":
        future: Future[list[Tensor]] = Future(devices=list({each.device for each in self._tensors if each.is_cuda}))

        def complete(error: BaseException | None) -> None:
            if error is None:
                future.set_result(self._tensors)
            else:
                future.set_exception(error)  # type: ignore[arg-type]

        self._when_ended(complete)
        # C++ callers take an exception that was set from Python for a value, and crash, unless it is raised again.
        return future.then(lambda done: done.value())

    def _ends_within(self, seconds: float) -> bool:
        """Waits, and notes the call's error without raising it."""
        raise NotImplementedError

    def _when_ended(self, action: Callable[[BaseException | None], None]) -> None:
        """Runs the action where the current stream may use the result, and gives it the call's error."""
        raise NotImplementedError

    def _wait_for_error(self) -> CommError | None:
        try:
            self.wait()
        except CommError as error:
            return error
        return None


class HostWork(Work):
    """A collective on the CPU."""

    def __init__(self, comm: Comm, tensors: list[Tensor], outcome: Outcome) -> None:
        super().__init__(comm, tensors)
        self._outcome = outcome

    def _ends_within(self, seconds: float) -> bool:
        if seconds == math.inf:
            self._comm.await_line(self._outcome)
        elif not concurrent.futures.wait([self._outcome], seconds).done:
            return False
        self._error = self._outcome.exception()
        return True

    def _when_ended(self, action: Callable[[BaseException | None], None]) -> None:
        self._outcome.add_done_callback(lambda outcome: action(outcome.exception()))
        if is_called_by_ddp():
            # DistributedDataParallel waits for the future in C++, where Ctrl-C does nothing. This wait comes first.
            after_backward(self._wait_for_error)


class StreamWork(Work):
    """A collective in a CUDA stream.

    When a call fails, its stream goes on with undefined data. So waiting means seeing the stream pass the call, with
    the group in good order. A backward pass puts that off until its end, so that it can stay ahead of the GPU.
    """

    def __init__(self, comm: Comm, tensors: list[Tensor], device: torch.device, passed: torch.cuda.Event) -> None:
        super().__init__(comm, tensors)
        self._device = device
        self._passed = passed
        self._ended = False

    def wait(self, timeout: timedelta = timedelta(0)) -> bool:
        if timeout or not is_in_backward():
            return super().wait(timeout)
        self._comm.check()
        torch.cuda.current_stream(self._device).wait_event(self._passed)
        after_backward(super().wait)
        return True

    def _ends_within(self, seconds: float) -> bool:
        # The library has deadlines for the call itself, and can say who is at fault, so it gets the time to.
        patience = 2 * self._comm.timeout_seconds
        if not poll(self._has_ended, min(seconds, patience)) and seconds > patience:
            self._comm.abort()
            self._error = CommTimeoutError(f"The CUDA stream has not passed the call within {patience:g} s.")
            self._ended = True
        return self._ended

    def _has_ended(self) -> bool:
        if not self._ended:
            # A failure is known before the stream goes on, so the order of these two matters.
            passed = self._passed.query()
            try:
                self._comm.check()
            except CommError as error:
                self._error = error
            self._ended = passed or self._error is not None
        return self._ended

    def _when_ended(self, action: Callable[[BaseException | None], None]) -> None:
        action(self._wait_for_error())
