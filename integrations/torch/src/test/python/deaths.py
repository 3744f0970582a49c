"""One of two ranks. Rank 1 dies in the way that the argument names, and rank 0 must soon learn of it."""

import multiprocessing
import os
import sys
import time
from datetime import timedelta
from unittest import TestCase

import jccl
import torch
import torch.distributed as dist

RANK, CAUSE = int(os.environ["JCCL_RANK"]), sys.argv[1]


def main() -> None:
    dist.init_process_group("jccl", "file://" + os.path.abspath("store"), timedelta(seconds=20), 2, RANK)
    # No deadlock can be seen across two groups.
    other = dist.new_group()
    dist.barrier()
    if RANK == 1:
        dist.barrier(other, async_op=True)
        raise ValueError("The program has a bug.")
    start = time.monotonic()
    with TestCase().assertRaisesRegex(jccl.RankFailedError, "[Rr]ank 1"):
        dist.recv(torch.ones(1), 1)
    print(f"Rank 0 has learned of it after {time.monotonic() - start:.1f} s.")


if CAUSE == "exception-under-multiprocessing":
    multiprocessing.get_context("fork").Process(target=main).start()
else:
    main()
