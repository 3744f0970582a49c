"""Copies between CUDA tensors and pinned host memory, which never make the host wait."""

import ctypes
from collections.abc import Sequence

import torch
from torch import Tensor

from ._tensors import dense, record_use

HIGH_PRIORITY = -1


def pinned_like(tensor: Tensor) -> Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu", pin_memory=True)


class PinnedCopy:
    """A copy of a tensor as the current stream has it now.

    The stream raises a flag in host memory when it is done. An event would have to be queried, and a thread that calls
    the driver is held up by one that waits inside it, perhaps for the very peer that needs this copy.
    """

    def __init__(self, tensor: Tensor) -> None:
        with torch.inference_mode():
            self.values = pinned_like(tensor).copy_(dense(tensor), non_blocking=True)
            self._flags = torch.tensor([1, 0], dtype=torch.int32, device="cpu", pin_memory=True)
            raised, flag = self._flags.split(1)
            flag.copy_(raised.to(tensor.device, non_blocking=True), non_blocking=True)
        self._flag = ctypes.c_int32.from_address(flag.data_ptr())

    def is_done(self) -> bool:
        return bool(self._flag.value)


def deliver(source: Tensor, sink: Tensor, after: Sequence[torch.cuda.Event]) -> torch.cuda.Event:
    """Copies after those events, on another stream so that it waits for nothing else. Returns the event of its end."""
    stream = torch.cuda.Stream(sink.device if sink.is_cuda else source.device, priority=HIGH_PRIORITY)
    for event in after:
        stream.wait_event(event)
    with torch.cuda.stream(stream), torch.inference_mode():
        sink.copy_(dense(source).view_as(sink), non_blocking=sink.is_cuda and (source.is_cuda or source.is_pinned()))
    record_use(stream, (source, sink))
    delivered: torch.cuda.Event = stream.record_event()
    return delivered
