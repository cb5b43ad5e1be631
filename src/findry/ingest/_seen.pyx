"""Remembers millions of ids in a tenth of the memory that a dict of them would take."""

from libc.stdint cimport uint64_t

import numpy as np


cdef class Seen:
    """A number for each 64-bit hash. It is 0 until it is set."""

    cdef uint64_t[:, ::1] slots
    cdef size_t count

    def __init__(self):
        self.slots = np.zeros((16, 2), np.uint64)

    cdef size_t slot_of(self, uint64_t key) noexcept:
        cdef size_t last = self.slots.shape[0] - 1, at = key & last
        while self.slots[at, 1] and self.slots[at, 0] != key:
            at = (at + 1) & last
        return at

    def get(self, uint64_t key):
        return self.slots[self.slot_of(key), 1]

    def set(self, uint64_t key, uint64_t number):
        cdef size_t at = self.slot_of(key), index
        cdef uint64_t[:, ::1] old
        self.count += self.slots[at, 1] == 0
        self.slots[at, 0], self.slots[at, 1] = key, number
        if 4 * self.count > 3 * <size_t>self.slots.shape[0]:
            old, self.slots = self.slots, np.zeros((2 * self.slots.shape[0], 2), np.uint64)
            for index in range(<size_t>old.shape[0]):
                if old[index, 1]:
                    at = self.slot_of(old[index, 0])
                    self.slots[at, 0], self.slots[at, 1] = old[index, 0], old[index, 1]
