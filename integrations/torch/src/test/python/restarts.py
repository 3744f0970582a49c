"""A rank of two under torchrun. In each of the first two attempts, one dies while the other is joining."""

import os
import sys
import time
from datetime import timedelta
from pathlib import Path

import jccl  # noqa: F401
import torch
import torch.distributed as dist

RANK, ATTEMPT = int(os.environ["RANK"]), int(os.environ["TORCHELASTIC_RESTART_COUNT"])
store = dist.TCPStore(os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
watching = Path(f"watching-{ATTEMPT}")

if ATTEMPT == 1 - RANK:
    keys = store.num_keys()
    watching.touch()
    # Rank 0 need not write before it is asked, so this waits only so long for its first key.
    deadline = time.monotonic() + 2
    while store.num_keys() == keys and time.monotonic() < deadline:
        time.sleep(0.01)
    os._exit(1)
while ATTEMPT < 2 and not watching.exists():
    time.sleep(0.01)

dist.init_process_group("jccl", timeout=timedelta(seconds=20))
value = torch.ones(1)
dist.all_reduce(value)
sys.stdout.write(f"Attempt {ATTEMPT} has summed {value.item():g}.\n")
