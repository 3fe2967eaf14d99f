"""Passing Ctrl-C on to a run's tasks. Python raises it in the main thread alone."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_run_of: dict[int, str] = {}  # by thread, while it is in a task


@contextmanager
def interruptible(run: str) -> Iterator[None]:
    with _lock:
        _run_of[threading.get_ident()] = run
    try:
        yield
    finally:
        with _lock:
            _run_of.pop(threading.get_ident(), None)


def interrupt(run: str) -> None:
    """Raise KeyboardInterrupt in each of the run's tasks, once its kernel returns to Python."""
    with _lock:
        for thread in [thread for thread, its_run in _run_of.items() if its_run == run]:
            del _run_of[thread]
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
            )
