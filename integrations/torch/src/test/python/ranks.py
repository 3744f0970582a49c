"""What the suites share. Each rank of a job runs the same tests in the same order, on the device in TEST_DEVICE."""

import os
import unittest
from datetime import timedelta

import jccl  # noqa: F401
import torch
import torch.distributed as dist

dist.init_process_group("jccl", timeout=timedelta(seconds=90))
RANK, SIZE, DEVICE = dist.get_rank(), dist.get_world_size(), os.environ.get("TEST_DEVICE", "cpu")
NEXT, PREVIOUS = (RANK + 1) % SIZE, (RANK - 1) % SIZE
TIMEOUT = timedelta(seconds=float(os.environ.get("TEST_TIMEOUT", "20")))
# More than a link holds, so that a send of this many elements waits for its receive.
LARGE = 4 << 20


def full(value, count=4, dtype=torch.float32):
    return torch.full((count,), value, dtype=dtype, device=DEVICE)


class RankTest(unittest.TestCase):
    """Each test gets a group of its own, which it may break. The default group stays whole, to keep ranks in step."""

    def setUp(self):
        self.group = dist.new_group(timeout=TIMEOUT)

    def tearDown(self):
        dist.barrier()
        self.leave()

    def leave(self):
        if self.group is not None:
            group, self.group = self.group, None
            dist.destroy_process_group(group)

    def assert_all(self, tensor, value):
        self.assertEqual([each.item() for each in tensor.aminmax()], [value, value])
