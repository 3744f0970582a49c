"""A rank that meets through the file "store", and says which addresses its process has sockets on."""

import os
import re
import subprocess
import sys
from datetime import timedelta

import jccl  # noqa: F401
import torch.distributed as dist

rank, size = int(os.environ["JCCL_RANK"]), int(os.environ["JCCL_WORLD_SIZE"])
dist.init_process_group("jccl", store=dist.FileStore("store"), rank=rank, world_size=size, timeout=timedelta(0, 30))
dist.barrier()
sockets = subprocess.check_output(["ss", "--tcp", "--all", "--numeric", "--processes"], text=True).splitlines()
addresses = {re.search(r"[\d.]+|\*", line.split()[3])[0] for line in sockets if f"pid={os.getpid()}," in line}
sys.stdout.write(f"Rank {rank} has sockets on {' '.join(sorted(addresses))}.\n")
dist.barrier()
