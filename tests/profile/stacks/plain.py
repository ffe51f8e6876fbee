"""A loop with a wait between its kernels, a pause, a library's launches and a log. The test knows its line numbers."""

import contextlib
import sys
import time

from scripted import act, act_with_gil


def load():
    act(b"host:3000000")
    time.sleep(0.02)  # outlasts a busy machine's time slices, since pauses are sampled


def step():
    act(b"6( gemm=3000 relu=1000 )")
    act_with_gil(b"read")
    with contextlib.ExitStack() as later:
        later.callback(act, b"inner=1000")
    if "more" in sys.argv:
        act(b"2( relu=1000 ) read")
    act(b"last=1000 wait")


for i in range(200):
    load()
    act(b"upload")
    step()
    if i % 10 == 9:
        act(b"sum=1000 wait")
print("done")
