"""How the ranks of a new group meet through PyTorch's store.

The store has no authentication, so it gets addresses and random names, and never a secret. It also outlives groups
and restarts of the job, so each rendezvous takes place under a new random name.
"""

import contextlib
import functools
import json
import os
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from torch._C._distributed_c10d import Store

from ._errors import CommTimeoutError
from ._polling import poll


class Rendezvous:
    """One rank's part. It polls, because the store's own wait ignores signals and locks other threads out."""

    def __init__(self, store: Store, rank: int, size: int, seconds: float) -> None:
        self._store, self._rank, self._size = store, rank, size
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._round = 0
        self._name = self._announce() if rank == 0 else self._ask()

    def all_gather(self, mine: str) -> list[str]:
        """Rank 0 collects the strings, so that the store's work grows only with the number of ranks."""
        self._round += 1
        prefix = f"{self._name}/{self._round}"
        keys = [f"{prefix}/{rank}" for rank in range(self._size)]
        self._store.set(keys[self._rank], mine)

        def absent() -> list[int]:
            return [rank for rank, key in enumerate(keys) if not self._store.check([key])] or [0]

        if self._rank == 0:
            self._await(lambda: self._store.check(keys), absent)
            self._store.set(prefix, json.dumps([self._store.get(key).decode() for key in keys]))
        else:
            self._await(lambda: self._store.check([prefix]), absent)
        return list(json.loads(self._store.get(prefix)))

    def local_secret(self) -> str:
        """Returns a new secret if all ranks can read it from rank 0's owner-only file, and otherwise nothing."""
        path = Path(tempfile.gettempdir(), f"jccl-secret-{self._name}")
        with _secret_in(path) if self._rank == 0 else contextlib.nullcontext():
            self.all_gather("")
            secret = _read_own(path)
            return secret if all(self.all_gather("read" if secret else "")) else ""

    def _announce(self) -> str:
        """Sends the new name in answer to each rank's nonce until that rank confirms, since a nonce may be stale."""
        name = secrets.token_hex(16)
        absent = list(range(1, self._size))

        def answer() -> bool:
            absent[:] = [rank for rank in absent if not self._store.check([f"{name}/0/{rank}"])]
            for rank in absent:
                if self._store.check([f"nonce/{rank}"]):
                    self._store.set("answer/" + self._store.get(f"nonce/{rank}").decode(), name)
            return not absent

        self._await(answer, lambda: absent)
        return name

    def _ask(self) -> str:
        """Gets the name from rank 0. The nonce is new, so only a living rank 0 can have answered it."""
        nonce = secrets.token_hex(16)
        answer = f"answer/{nonce}"
        self._store.set(f"nonce/{self._rank}", nonce)
        self._await(lambda: self._store.check([answer]), lambda: [0])
        # It becomes part of a path, so it must be nothing but hexadecimal digits.
        name = bytes.fromhex(self._store.get(answer).decode()).hex()
        self._store.set(f"{name}/0/{self._rank}", "")
        return name

    def _await(self, done: Callable[[], bool], absent: Callable[[], list[int]]) -> None:
        if not poll(done, self._deadline - time.monotonic(), shortest_pause=0.002, longest_pause=0.25):
            ranks = absent()
            who = f"rank{'s' * (len(ranks) > 1)} {', '.join(map(str, ranks[:20]))}{' and more' * (len(ranks) > 20)}"
            raise CommTimeoutError(
                f"Start-up timed out: {who} did not join within {self._seconds:g} s. Check that every rank was"
                " started, and that all make their groups in the same order."
            )


@contextlib.contextmanager
def _secret_in(path: Path) -> Iterator[None]:
    """Where the file cannot be made, the ranks find none and use the user's secret."""
    try:
        with contextlib.suppress(OSError), open(path, "x", opener=functools.partial(os.open, mode=0o600)) as file:
            file.write(secrets.token_hex(24))
        yield
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def _read_own(path: Path) -> str:
    """Whoever reads the store knows the path, and could have put a file of their own there."""
    with contextlib.suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        if status.st_uid == os.geteuid() and not status.st_mode & 0o077:
            return file.read()
    return ""
