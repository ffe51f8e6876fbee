"""Steps within stand-ins for the libraries that the actions know, which are told by the paths of their files."""
# ruff: noqa: S102

import os
import sys
import time

from scripted import act

ATEN = b"at::native::elementwise_kernel=1000"


def function_in(path, source, root="/site-packages/"):
    scope = {"act": act, "sleep": time.sleep, "ATEN": ATEN}
    exec(compile(source, root + path, "exec"), scope)
    return scope["f" if "def f(" in source else "_wrapped_call_impl"]


call_module = function_in("torch/nn/modules/module.py", "def _wrapped_call_impl(self): self.forward()")
mode = sys.argv[1]
root = "/src/checkout/" if mode == "checkout" else "/site-packages/"
os.environ["TORCHINDUCTOR_CACHE_DIR"] = "/scratch/compiled"
compiled = function_in("ab/cabcdef.py", "def f(): act(b'30( ' + ATEN + b' )')", "/scratch/compiled/")
generated = {"act": act}
exec("def launcher(): act(b'triton_poi=1000')", generated)
grow = function_in("transformers/cache_utils.py", "def f(): act(b'CatArrayBatchedCopy=1000')", root)
SEARCH = "def %s(model): model(); act(b'9( pick=1000 ) read a=1000 wait')\ndef f(model): %s(model)"
generate = function_in("transformers/generation/utils.py", SEARCH % (2 * ("_sample",)), root)
beams = function_in("transformers/generation/utils.py", SEARCH % (2 * ("_beam_search",)))
zero_grad = function_in("torch/optim/optimizer.py", "def f(): act(b'3( zero=1000 )')")
update = function_in(f"torch/optim/{'sgd' if mode == 'scaler' else mode}.py", "def f(): act(b'9( update=1000 )')")
scale = function_in("torch/amp/grad_scaler.py", "def f(): act(b'unscale=1000 read')")
solve = function_in("torchdiffeq/solver.py", "def f(model): model(); act(b'read 20( stage=1000 )')")
recompile = function_in("torch/_dynamo/convert_frame.py", "def f(): act(b'host:3000000'); sleep(0.003)")


class Model:
    __call__ = call_module

    def forward(self):
        compiled()
        if mode == "checkout":
            generated["launcher"]()
        if mode in ("generate", "checkout", "beams", "decode"):
            grow()


model = Model()
for _ in range(30):
    if mode in ("generate", "checkout", "beams"):
        (beams if mode == "beams" else generate)(model)
        continue
    if mode == "recompile":
        recompile()
    if mode == "solver":
        solve(model)
    else:
        model()
    if mode == "scaler":
        scale()
    if mode in ("adam", "adagrad", "sgd", "scaler"):
        update()
        zero_grad()
    act(b"wait")
