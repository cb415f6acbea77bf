"""Keeping glibc's allocator from inflating a small server. On other systems this does nothing."""

import ctypes

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune() -> None:
    if hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.mallopt(_ARENA_MAX, 1)  # or each thread gets a heap of its own
        libc.mallopt(_MMAP_THRESHOLD, 2**20)  # or large freed blocks are kept
        libc.mallopt(_TRIM_THRESHOLD, 4 * 2**20)  # or each search gives its scratch space back, and faults it in again


def release() -> None:
    """Give back what a large piece of work has freed."""
    if hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
