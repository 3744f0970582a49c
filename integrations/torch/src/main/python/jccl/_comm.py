"""One JCCL communicator, whose calls take contiguous tensors."""

import concurrent.futures
import functools
from collections.abc import Sequence
from datetime import timedelta

import torch
from torch import Tensor
from torch._C._distributed_c10d import Store

from ._bridge import NOWHERE, ON_HOST, Kind, Text, bridge
from ._errors import CommError
from ._line import Line, Outcome
from ._meeting import Meeting
from ._threads import is_alone, note_caller

TYPE_NAMES = "uint8 int8 int32 uint32 int64 uint64 float16 bfloat16 float32 float64 float8_e4m3fn float8_e5m2"
TYPES = {getattr(torch, name): number for number, name in enumerate(TYPE_NAMES.split())}
OPS = {name: number for number, name in enumerate(["SUM", "PRODUCT", "MIN", "MAX", "AVG", "BAND", "BOR", "BXOR"])}
ANY_RANK = -1
# How often a waiting thread heeds signals, and looks whether it is alone.
SLICE_SECONDS = 0.05
# The results of Joining.java's steps.
UNDER_WAY, NEEDS_ALL_GATHER, JOINED = range(3)


class Comm:
    """One thread at a time makes its collective calls. Any may make the others."""

    def __init__(self, store: Store, rank: int, size: int, timeout: timedelta, *, tuned: bool) -> None:
        note_caller()
        self.line = Line()
        self.bridge = bridge()
        self._request = self.bridge.request
        # Whether a signal's handler has ended a wait, which left its call running.
        self.interrupted = False
        self._closed = False
        self._closing_error: CommError | None = None
        millis = self._request(Kind.TIMEOUT, extras=[max(1, timeout // timedelta(milliseconds=1))])
        self.timeout_seconds = millis / 1000
        meeting = Meeting(store, rank, size, self.timeout_seconds)
        secret = Text(meeting.local_secret())
        self._handle = self._request(Kind.START_JOIN, source=secret.span, extras=(rank, size, millis, tuned))
        try:
            self._join(meeting)
        except BaseException:
            self._request(Kind.CANCEL_JOIN, self._handle)
            raise

    def call(
        self,
        kind: Kind,
        source: Tensor | None = None,
        sink: Tensor | None = None,
        *,
        op: int = 0,
        peer: int = 0,
        counts: Sequence[int] = (),
        extras: Sequence[int] = (),
    ) -> None:
        """A collective blocks, except that one on a GPU goes into the current stream."""
        either = source if sink is None else sink
        stream, element, scale = ON_HOST, (0, 0), 1
        if either is not None:
            if either.is_cuda:
                stream = torch.cuda.current_stream(either.device).cuda_stream
            if either.dtype in TYPES:
                element = TYPES[either.dtype], 0
            else:  # It travels as bytes, under its own name.
                element, scale = (TYPES[torch.uint8], _name(either.dtype).span[0]), either.element_size()
        self._request(
            kind,
            self._handle,
            NOWHERE if source is None else (source.data_ptr(), source.numel() * scale),
            NOWHERE if sink is None else (sink.data_ptr(), sink.numel() * scale),
            [count * scale for count in counts] if counts else extras,
            stream,
            element,
            op,
            peer,
        )

    def post_send(self, ticket: int, values: Tensor, peer: int, tag: int) -> None:
        self.call(Kind.SEND, source=values, peer=peer, extras=(ticket, tag))

    def post_receive(self, ticket: int, values: Tensor, peer: int, tag: int) -> None:
        self.call(Kind.RECEIVE, sink=values, peer=peer, extras=(ticket, tag))

    def await_transfer(self, ticket: int, seconds: float, *, program_blocked: bool) -> int | None:
        """Returns the peer, or None if the transfer goes on."""
        peer = self._request(Kind.AWAIT, extras=(ticket, int(seconds * 1e9), program_blocked)) - 1
        return None if peer < 0 else peer

    def await_line(self, outcome: Outcome) -> None:
        """Waits for a task of the line. Meanwhile the line's call is one that blocks the program."""
        while not outcome.done() and not concurrent.futures.wait([outcome], SLICE_SECONDS).done:
            if is_alone(besides=self.line):
                self._request(Kind.NOTE_BLOCKED, self._handle)

    def drain_line(self) -> None:
        self.line.drain(self.await_line)

    def forget_transfer(self, ticket: int) -> None:
        self._request(Kind.FORGET, extras=[ticket])

    def check(self) -> None:
        """Raises if the group has failed, or had when it was closed. It never blocks."""
        if not self._closed:
            self._request(Kind.CHECK, self._handle)
        elif self._closing_error is not None:
            raise self._closing_error

    def abort(self) -> None:
        self._request(Kind.ABORT, self._handle)

    def close(self) -> None:
        """Withdraws unmatched receives, and waits for the other calls."""
        try:
            self.check()
        except CommError as error:
            self._closing_error = error
        try:
            self._request(Kind.CLOSE, self._handle)
        except CommError as error:
            self._closing_error = error
            raise
        finally:
            self._closed = True

    def _join(self, meeting: Meeting) -> None:
        """Java joins on a thread of its own, so that this one heeds signals between the steps."""
        mine, everyones = Text(), Text()
        while (step := self._request(Kind.CONTINUE_JOIN, self._handle, everyones.span, mine.span)) != JOINED:
            everyones = Text("\n".join(meeting.all_gather(str(mine))) if step == NEEDS_ALL_GATHER else "")


@functools.cache
def _name(dtype: torch.dtype) -> Text:
    return Text(str(dtype).removeprefix("torch."))
