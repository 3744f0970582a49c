"""One of two ranks. Rank 1 dies in the way that the argument names, and rank 0 must soon learn of it."""

import multiprocessing
import os
import signal
import socket
import sys
import time
from datetime import timedelta
from pathlib import Path
from unittest import TestCase

import jccl
import torch
import torch.distributed as dist

RANK, CAUSE = int(os.environ["JCCL_RANK"]), sys.argv[1]


def fork_a_child_that_outlives_this_rank() -> None:
    """The child can still use the program's own socket. It ends once rank 0 has seen the death."""
    ours, theirs = socket.socketpair()
    ours.settimeout(20)
    if os.fork() == 0:
        theirs.send(b"!")
        deadline = time.monotonic() + 20
        while not os.path.exists("learned") and time.monotonic() < deadline:
            time.sleep(0.05)
        os._exit(0)
    assert ours.recv(1) == b"!"


def main() -> None:
    dist.init_process_group("jccl", "file://" + os.path.abspath("store"), timedelta(seconds=20), 2, RANK)
    # No deadlock can be seen across two groups.
    other = dist.new_group()
    if RANK == 1 and CAUSE == "kill":
        fork_a_child_that_outlives_this_rank()
    dist.barrier()
    if RANK == 1 and CAUSE == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if RANK == 1:
        dist.barrier(other, async_op=True)
        raise ValueError("The program has a bug.")
    start = time.monotonic()
    with TestCase().assertRaisesRegex(jccl.RankFailedError, "[Rr]ank 1"):
        dist.recv(torch.ones(1), 1)
    print(f"Rank 0 has learned of it after {time.monotonic() - start:.1f} s.")
    Path("learned").touch()


if __name__ == "__main__":
    if CAUSE == "exception-under-multiprocessing" and RANK == 1:
        multiprocessing.get_context("spawn").Process(target=main).start()
    else:
        main()
