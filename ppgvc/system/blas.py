"""Keeps NumPy's BLAS on the calling thread during a conversion or a calibration.

Its thread pool would compete with the conversion's own threads, and its size would change the rounding.
"""

import threading
from contextlib import ContextDecorator, ExitStack
from functools import cached_property

from threadpoolctl import ThreadpoolController


class SharedBlasLimit(ContextDecorator):
    """A limit of one BLAS thread. It is global to the process, so it lasts until the last thread leaves it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._user_count = 0
        self._limit = ExitStack()

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._user_count:
                self._limit.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._user_count += 1

    def __exit__(self, *exception_details: object) -> None:
        with self._lock:
            self._user_count -= 1
            if not self._user_count:
                self._limit.close()


SINGLE_THREADED_BLAS = SharedBlasLimit()
