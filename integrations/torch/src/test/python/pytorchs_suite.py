"""Runs PyTorch's own distributed_test.py, as it is installed, on three ranks with CPU tensors.

    python pytorchs_suite.py jccl|gloo [TEST...]

For JCCL, each mention of Gloo as a backend is pointed at JCCL, and MPI's tests of all-to-all run too. PyTorch starts
new processes for each test, but here the same ones run all. Rank 0 prints a line for each, and a failure ends the run.
"""

import importlib.util
import os
import sys
import tempfile
import types
import unittest
from datetime import timedelta
from pathlib import Path
from unittest import mock

import torch.distributed as dist
from forked import fork_ranks

BACKEND, *CHOSEN = sys.argv[1:]
SIZE = 3
# The tests that PyTorch reserves for Gloo, by the start of their names.
GLOO_ONLY = {
    "test_monitored_barrier": "monitored_barrier refuses any backend but Gloo",
    "test_ddp_logging_data_cpu": 'it reads Gloo\'s variables, and PyTorch names every extension "custom" in that log',
}


def load_suite() -> types.ModuleType:
    folder = tempfile.mkdtemp(dir=os.getcwd())
    for name in ("barrier", "test_dir"):
        os.mkdir(f"{folder}/{name}")
    os.environ.update(BACKEND=BACKEND, WORLD_SIZE=str(SIZE), TEMP_DIR=folder, INIT_METHOD=f"file://{folder}/store")
    # PyTorch's test classes derive from this package's, but these tests use nothing of it. conda-forge lacks it.
    sys.modules["expecttest"] = types.SimpleNamespace(TestCase=unittest.TestCase)
    from torch.testing._internal import common_distributed

    for backends in common_distributed.DistTestCases.backend_feature.values():
        backends.add(BACKEND)
    specification = importlib.util.find_spec("torch.testing._internal.distributed.distributed_test")
    source = Path(specification.origin).read_text()
    source = source.replace('"gloo"', f'"{BACKEND}"').replace("Backend.GLOO", f"Backend.{BACKEND.upper()}")
    # PyTorch asks for eight ranks for its tests of subgroups, although they need only three.
    source = source.replace("@skip_if_small_worldsize", "")
    if BACKEND == "jccl":
        source = source.replace('BACKEND != "mpi", "Only MPI supports', 'False, "Only MPI supports')
    suite = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    exec(compile(source, specification.origin, "exec"), vars(suite))  # noqa: S102
    return suite


suite = load_suite()
from torch.testing._internal.common_distributed import TEST_SKIPS  # noqa: E402
from torch.testing._internal.common_utils import set_rng_seed  # noqa: E402


class Tests(suite.TestDistBackend, suite.DistributedTest._DistTestBase):
    pass


def outcome_of(name: str, rank: int) -> str:
    """Takes the steps of TestDistBackend._run, but for its signal handlers and its exit."""
    if BACKEND != "gloo" and name.startswith(tuple(GLOO_ONLY)):
        return "reserved"
    test = Tests(name)
    if getattr(getattr(test, name), "__unittest_skip__", False):
        return "skipped"
    test.rank, test.file_name = rank, os.path.join(os.environ["TEMP_DIR"], name)
    suite.INIT_METHOD = f"file://{test.file_name}-again"
    timeout = timedelta(seconds=suite.CUSTOM_PG_TIMEOUT.get(name, suite.default_pg_timeout))
    dist.init_process_group(BACKEND, test.init_method, timeout, SIZE, rank)
    set_rng_seed()
    outcome = "passed"
    try:
        getattr(test, name)()
    except unittest.SkipTest:
        outcome = "skipped"
    except SystemExit as ending:
        if ending.code not in [each.exit_code for each in TEST_SKIPS.values()]:
            raise
        outcome = "skipped"
    if outcome == "passed":
        test._barrier()
    dist.destroy_process_group()
    return outcome


def main() -> None:
    rank = fork_ranks(SIZE)
    for name in CHOSEN or unittest.defaultTestLoader.getTestCaseNames(Tests):
        # Each group adds an excepthook, and some tests leave their debug level behind.
        with mock.patch.dict(os.environ), mock.patch.object(sys, "excepthook", sys.excepthook):
            outcome = outcome_of(name, rank)
        dist.set_debug_level(dist.DebugLevel.OFF)
        if rank == 0:
            print(outcome, name, flush=True)


main()
