"""Layers that nothing precedes, and a read: by its launches alone, a loop of steps with a log."""

from scripted import act

LAYER = b"norm=1000 gemm=3000 relu=1000"

for _ in range(100):
    act(LAYER)
    act(LAYER)
    act(LAYER)
    act(LAYER)
    act(b"sum=1000 read")
