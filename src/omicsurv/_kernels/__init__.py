"""Typed Cython kernels over the C loops in csrc/. Each checks its shapes before it releases the GIL."""
