"""Runs a script, or "-m MODULE", as several ranks: python forked.py RANKS PROGRAM...

Unlike torchrun, it imports PyTorch once and then forks, which saves each rank some seconds.
"""

import gc
import os
import runpy
import signal
import sys
import tempfile

import jccl  # noqa: F401


def fork_ranks(size: int) -> int:
    """Returns in each rank, with its number. This process waits for them, and exits with the first failure's status."""
    store = os.path.join(tempfile.mkdtemp(dir=os.getcwd()), "store")
    running = set()
    # Each rank's collector would otherwise walk, and so copy, all of PyTorch's objects, also as the rank exits.
    gc.freeze()
    for rank in range(size):
        child = os.fork()
        if child == 0:
            address = f"file://{store}?rank={rank}&world_size={size}"
            os.environ.update(RANK=str(rank), WORLD_SIZE=str(size), TEST_INIT_METHOD=address)
            return rank
        running.add(child)
    status = 0
    while running and status == 0:
        child, status = os.wait()
        running.remove(child)
    for child in running:
        os.kill(child, signal.SIGKILL)
    os._exit(os.waitstatus_to_exitcode(status) % 256)


if __name__ == "__main__":
    import torch._dynamo
    import torch.distributed.fsdp
    import torch.distributed.optim  # noqa: F401

    fork_ranks(int(sys.argv[1]))
    is_module = sys.argv[2] == "-m"
    sys.argv = sys.argv[2 + is_module :]
    (runpy.run_module if is_module else runpy.run_path)(sys.argv[0], run_name="__main__")
