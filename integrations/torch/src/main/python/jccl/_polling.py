"""Waits for a condition that cannot wake a thread, such as a CUDA event or a key in the store."""

import time
from collections.abc import Callable

SECONDS_OF_SPINNING = 0.0005
# Pauses grow with the wait, and so lengthen it by at most this share.
SHARE_OF_WAIT = 0.02


def poll(done: Callable[[], bool], seconds: float, shortest_pause: float = 0, longest_pause: float = 0.005) -> bool:
    """Returns False if the time runs out first. It asks at least once."""
    start = time.monotonic()
    while not done():
        waited = time.monotonic() - start
        if waited >= seconds:
            return False
        if shortest_pause or waited > SECONDS_OF_SPINNING:
            time.sleep(min(max(shortest_pause, waited * SHARE_OF_WAIT), longest_pause))
    return True
