"""Programs whose graph is made while they warm up, by a framework's call or by their own capture."""
# ruff: noqa: S102

import sys

from scripted import act

LIBRARY = """
def record(): act(b"begin gemm=3000 relu=1000 end:1")
def replay(): act(b"replay:1 wait")
def compiled(is_first):
    if is_first: record()
    replay()
"""
library = {"act": act}
exec(compile(LIBRARY, "/site-packages/compiler.py", "exec"), library)

act(b"400( filler=1000 )")  # so that no look is under way as the graph is made
if sys.argv[1] == "compiled":
    library["compiled"](True)
else:
    library["record"]()
    library["replay"]()
act(b"400( filler=1000 ) module:code")
for _ in range(3000):
    library["compiled"](False)
