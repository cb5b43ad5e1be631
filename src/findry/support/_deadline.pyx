"""A time limit on the work of one request, which Python code and the kernels both check.

The deadline is a context variable, so it follows a request from the event loop to a thread.
"""

cimport cython
from cpython.contextvars cimport get_value
from libc.math cimport INFINITY

from contextlib import contextmanager
from contextvars import ContextVar

from findry.errors import TimeLimitError

cdef object current = ContextVar("deadline", default=None)


@cython.final
cdef class Deadline:
    """A context manager. Its seconds count from when it is entered."""

    cdef Limit limit
    cdef readonly double seconds
    cdef object token

    def __init__(self, double seconds):
        self.seconds = seconds

    def cancel(self):
        """End the work at its next check. Any thread may call this."""
        self.limit.is_cancelled = True

    def __enter__(self):
        self.limit.ends, self.token = now() + self.seconds, current.set(self)
        return self

    def __exit__(self, *exception):
        current.reset(self.token)


def check_deadline():
    """Raise `TimeLimitError` if the current deadline has passed, or was cancelled."""
    check_limit(current_limit())


def lift_deadline():
    """Remove the current deadline's time limit. It can still be cancelled."""
    cdef Limit* limit = current_limit()
    if limit:
        limit.ends = INFINITY


@contextmanager
def deadline_paused():
    """Stop the clock, for work that is done once and serves every later request."""
    cdef Limit* limit = current_limit()
    cdef double began = now()
    token = current.set(None)
    try:
        yield
    finally:
        current.reset(token)
        if limit:
            limit.ends += now() - began


cdef Limit* current_limit() except? NULL:
    deadline = get_value(current)
    return NULL if deadline is None else &(<Deadline>deadline).limit


cdef int expire() except -1 nogil:
    with gil:
        raise TimeLimitError(
            f"The search took over {get_value(current).seconds:g} seconds, and was stopped. "
            "Use fewer phrases and wildcards, or give each wildcard more letters."
        )
