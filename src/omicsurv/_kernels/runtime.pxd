cdef int active_variant() noexcept nogil
