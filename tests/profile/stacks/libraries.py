"""Steps within stand-ins for the libraries that the actions know, which are told by the paths of their files."""
# ruff: noqa: S102

import sys
import time

from scripted import act

ATEN = b"at::native::elementwise_kernel=1000"


def function_in(path, source):
    scope = {"act": act, "sleep": time.sleep, "ATEN": ATEN}
    exec(compile(source, "/site-packages/" + path, "exec"), scope)
    return scope["f" if "def f(" in source else "_wrapped_call_impl"]


call_module = function_in("torch/nn/modules/module.py", "def _wrapped_call_impl(self): self.forward()")
grow = function_in("transformers/cache_utils.py", "def f(): act(b'CatArrayBatchedCopy=1000')")
generate = function_in(
    "transformers/generation/utils.py", "def f(model): model(); act(b'9( pick=1000 ) read a=1000 wait')"
)
adam = function_in("torch/optim/adam.py", "def f(): act(b'9( update=1000 )')")
recompile = function_in("torch/_dynamo/convert_frame.py", "def f(): act(b'host:3000000'); sleep(0.003)")


class Model:
    __call__ = call_module

    def forward(self):
        act(b"30( " + ATEN + b" )")
        grow()


model = Model()
for _ in range(30):
    if sys.argv[1] == "generate":
        generate(model)
    elif sys.argv[1] == "train":
        model()
        adam()
        act(b"wait")
    else:
        recompile()
        model()
        act(b"wait")
