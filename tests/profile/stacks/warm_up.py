"""Programs whose graph is made while they warm up, by one call of a library or by their own capture."""
# ruff: noqa: S102

import sys

from scripted import act

LIBRARY = """
def model(): act(b"begin gemm=3000 relu=1000")
def end_capture(): act(b"end:1")
def compiled(): model(); end_capture()
def replay(): act(b"replay:1 wait")
"""
library = {"act": act}
exec(compile(LIBRARY, "/site-packages/compiler.py", "exec"), library)

act(b"400( filler=1000 )")  # so that no look is under way as the graph is made
for name in sys.argv[1:]:
    library[name]()
act(b"400( filler=1000 ) module:code")
for _ in range(3000):
    library["replay"]()
