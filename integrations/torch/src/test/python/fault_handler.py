"""A rank that turns faulthandler on and off under a JVM that is busy with SIGSEGV, and then really crashes."""

import ctypes
import faulthandler
import os

import torch
import torch.distributed as dist

# The JVM stops its threads for a safepoint by making them fault.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:+UnlockDiagnosticVMOptions -XX:+SafepointALot -XX:GuaranteedSafepointInterval=1"

from ranks import RANK

with open(f"report-{RANK}", "w") as report:
    values = torch.zeros(1 << 18)
    for change in (lambda: faulthandler.enable(report), lambda: faulthandler.disable()) * 2:
        change()
        for _ in range(200):
            dist.all_reduce(values)
    faulthandler.enable(report)
    dist.destroy_process_group()
    if RANK == 0:
        print("Rank 0 has lived until its own fault.", flush=True)
        ctypes.string_at(0)
