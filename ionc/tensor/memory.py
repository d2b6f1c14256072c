"""Refuses an array that this computer cannot hold, before the system has to end the job."""

from contextlib import suppress
from pathlib import Path

import psutil

from pulses.errors import LimitError

BYTES_PER_AMPLITUDE = 16
WORKING_COPIES = 6
"""Of a state, that a gate or a factorisation holds at once."""
UNCHECKED_BYTES = 50_000_000
"""Asking the system takes longer than making an array of this size."""
CONTAINER = Path("/sys/fs/cgroup")


def free_bytes() -> int:
    """What this process may still take: of the computer, of its container, and by `ulimit -v`."""
    process, free = psutil.Process(), [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(limit - process.memory_info().vms)
    with suppress(OSError, ValueError):
        free.append(int((CONTAINER / "memory.max").read_text()) - used_bytes())
    return max(min(free), 0)


def used_bytes() -> int:
    """By this process and its workers."""
    process, total = psutil.Process(), 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


def require_memory(
    amplitudes: int,
    what: str,
    hint: str = "Use fewer phonons, or fewer entangled modes.",
    copies: int = WORKING_COPIES,
) -> None:
    needed = amplitudes * BYTES_PER_AMPLITUDE * copies
    if needed > UNCHECKED_BYTES and needed > (free := free_bytes()):
        raise LimitError(
            f"{what} needs {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free. "
            f"{hint}"
        )
