"""Rank 1 destroys a group in which it has a call under way."""

import contextlib
import time

import jccl
import torch.distributed as dist
from ranks import LARGE, RANK, RankTest, full


class Endings(RankTest):
    def test_an_exception_ends_a_send(self):
        self.fail_with(ValueError(), lambda: dist.isend(full(1, LARGE), 0, self.group))

    def test_a_failing_exit_ends_a_collective(self):
        self.fail_with(SystemExit(1), lambda: dist.barrier(self.group, async_op=True))

    def test_a_successful_exit_waits_for_a_send(self):
        if RANK == 1:
            dist.isend(full(7, LARGE), 0, self.group)
            self.leave_with(SystemExit(0))
        elif RANK == 0:
            time.sleep(1)
            received = full(0, LARGE)
            dist.recv(received, 1, self.group)
            self.assert_all(received, 7)

    def fail_with(self, exception, start):
        if RANK == 1:
            start()
            began = time.monotonic()
            self.leave_with(exception)
            self.assertLess(time.monotonic() - began, 2)
        elif RANK == 0:
            with self.assertRaisesRegex(jccl.CommError, "[Rr]ank 1.*aborted"):
                dist.recv(full(0), 1, self.group, tag=9)

    def leave_with(self, exception):
        with contextlib.suppress(type(exception)):
            try:
                raise exception
            finally:
                self.leave()
