"""Generates CUDA programs that make each call both from a kernel and on the host."""
