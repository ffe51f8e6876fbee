"""Steps in graphs that do not pay, with stand-ins for the libraries' files. The test knows its line numbers."""
# ruff: noqa: S102

import sys

from scripted import act

ATEN = b"at::native::elementwise_kernel=1000"


def function_in(path, script):
    scope = {"act": act, "script": script}
    exec(compile("def f(): act(script)", "/site-packages/" + path, "exec"), scope)
    return scope["f"]


mode = sys.argv[1]
compiled = function_in("torch/_inductor/cudagraph_trees.py", b"host:40000 graph:4")
by_hand = function_in("torch/cuda/graphs.py", b"host:40000 graph:4")
backward = function_in("torch/autograd/graph.py", b"host:40000 graph:9")
instantiate = function_in("torch/cuda/graphs.py", b"call:cudaGraphInstantiate:300000")


def broken(replay):
    replay()
    act(ATEN)
    replay()
    replay()


def model():
    act(b"30( node=1000 )")


def serve(request):
    if request % 4:
        act(b"graph:30")
    else:
        model()


for i in range(200):
    if mode in ("compiled", "by-hand"):
        broken(compiled if mode == "compiled" else by_hand)
    elif mode == "training":
        compiled()
        backward()
    elif mode == "fallback":
        serve(i)
    else:
        act(b"capture:4")
        instantiate()
        by_hand()
    act(b"wait")
