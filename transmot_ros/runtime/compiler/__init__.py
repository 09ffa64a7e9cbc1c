"""Turns a small network's ONNX export into one function of machine code.

A frame's graphs are so small that a general runtime spends most of its time between operations. Here they are fused
into loops over rows, each row a vector in registers. Nothing in this package knows what the network is for.
"""
