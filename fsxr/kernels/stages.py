"""Cutting long work into stages, since Ctrl-C is heard only between calls of a kernel."""

WORK = 1 << 30  # simple steps in a stage: about a second at most


def stages(count: int, work_each: float, least: int = 1) -> list[slice]:
    """Consecutive slices of so many items, each of which takes so many steps."""
    width = max(least, int(WORK / work_each))
    return [slice(first, min(first + width, count)) for first in range(0, count, width)]
