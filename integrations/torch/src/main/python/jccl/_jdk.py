"""Finds a Java runtime that is new enough."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ._errors import CommError

LEAST_VERSION = 25
USUAL_PLACES = (
    "/usr/lib/jvm/*",
    "/usr/lib64/jvm/*",
    "/usr/java/*",
    "/opt/*jdk*",
    "/opt/java/*",
    "~/.sdkman/candidates/java/*",
    "~/.jdks/*",
)


def find_library() -> Path:
    """Returns the libjvm.so of the first suitable runtime. packaging/jvm.bash looks in the same places."""
    for home in _candidates():
        library = home / "lib/server/libjvm.so"
        if _version(home) >= LEAST_VERSION and library.is_file():
            return library
    raise CommError(
        f"JCCL needs a JDK {LEAST_VERSION} or newer, and found none. Install one, as with"
        f' "conda install -c conda-forge openjdk={LEAST_VERSION}", or set JAVA_HOME to its folder.'
    )


def _candidates() -> Iterator[Path]:
    if home := os.environ.get("JAVA_HOME"):
        yield Path(home)
    if java := shutil.which("java"):
        yield Path(java).resolve().parent.parent
    yield Path(sys.base_prefix, "lib/jvm")
    for pattern in USUAL_PLACES:
        yield from map(Path, sorted(glob.glob(os.path.expanduser(pattern))))


def _version(home: Path) -> int:
    try:
        found = re.search(rb'JAVA_VERSION="(\d+)', (home / "release").read_bytes())
    except OSError:
        return 0
    return int(found[1]) if found else 0
