"""Counts of comparable pairs in O(n log n), by a Fenwick tree over the ranks of the risks."""

from libc.stdint cimport int64_t

import numpy as np


cdef inline int64_t count_below(const int64_t[::1] tree, int64_t rank) noexcept nogil:
    cdef int64_t count = 0
    while rank > 0:
        count += tree[rank]
        rank &= rank - 1
    return count


def count_pairs(time, event, risk):
    """For each event: the later patients with a lower risk, with the same risk, and in all.

    A patient censored at the time of the event counts as later; another event then does not.
    """
    if not len(time) == len(event) == len(risk):
        raise ValueError("time, event and risk differ in length")
    cdef const double[::1] times = np.ascontiguousarray(time, dtype=float)
    cdef const unsigned char[::1] events = np.ascontiguousarray(event, dtype=np.uint8)
    cdef const int64_t[::1] latest_first = np.lexsort((events, np.negative(times))).astype(np.int64)
    cdef const int64_t[::1] ranks = np.unique(risk, return_inverse=True)[1].astype(np.int64)
    cdef int64_t n = times.shape[0], entered = 0, position, patient, other, node
    cdef int64_t[::1] tree = np.zeros(n + 1, dtype=np.int64)
    result = np.zeros((3, n), dtype=np.int64)
    cdef int64_t[:, ::1] counts = result

    with nogil:
        for position in range(n):
            patient = latest_first[position]
            if not events[patient]:
                continue
            while entered < position:
                other = latest_first[entered]
                if events[other] and times[other] == times[patient]:
                    break
                node = ranks[other] + 1
                while node <= n:
                    tree[node] += 1
                    node += node & -node
                entered += 1
            counts[0, patient] = count_below(tree, ranks[patient])
            counts[1, patient] = count_below(tree, ranks[patient] + 1) - counts[0, patient]
            counts[2, patient] = entered
    return result
