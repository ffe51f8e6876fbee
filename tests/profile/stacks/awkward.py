"""Programs that make a stack hard to take. Each must end as it would without the tracer."""
# ruff: noqa: S102

import _thread
import gc
import os
import sys
import threading
import time

from scripted import PATH, act, act_with_gil

STEP = b"8( gemm=3000 relu=1000 ) wait"


def hogged():
    """Another thread holds the GIL, and waits for what the launching thread does next."""
    from_launcher, to_main = os.pipe()
    from_main, to_launcher = os.pipe()
    script = f"signal:{to_main} await:{from_main} 20( {STEP.decode()} ) signal:{to_main}"
    launcher = threading.Thread(target=act, args=(script.encode(),))
    launcher.start()
    os.read(from_launcher, 1)
    act_with_gil(f"signal:{to_launcher} await:{from_launcher}".encode())
    launcher.join()


def backward():
    """A thread without Python frames works for one that waits in torch.autograd."""
    reading, writing = os.pipe()
    scope = {"start": _thread.start_new_thread, "act": act, "read": os.read}
    source = f"def run():\n    start(act, (b'idle:2 3( gradient=1000 ) signal:{writing}',)); read({reading}, 1)"
    exec(compile(source, "/site-packages/torch/autograd/graph.py", "exec"), scope)
    for _ in range(30):
        act(b"forward=1000")
        scope["run"]()
        act(b"wait")


def finalisers():
    """Stacks are taken while an exception is on its way, and must not set off the collector of cycles."""

    class Launching:
        def __del__(self):
            assert threading.current_thread() is threading.main_thread()
            act_with_gil(STEP)

    def fail():
        return [Launching(), 1 // 0]

    gc.set_threshold(1)
    for _ in range(30):
        try:
            fail()
        except ZeroDivisionError:
            continue
        sys.exit("the exception was lost")
    assert gc.isenabled()


def forked():
    for _ in range(30):
        act(STEP)
        child = os.fork()
        if not child:
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0


def daemon():
    """The interpreter shuts down while a thread launches and is being sampled."""

    def forever():
        for number in range(10**9):
            exec(compile("act(b'gemm=1000 wait'); sleep(0.0005)", f"new-{number}.py", "exec"), scope)

    scope = {"act": act, "sleep": time.sleep}
    threading.Thread(target=forever, daemon=True).start()
    time.sleep(0.03)


def subinterpreter():
    from concurrent import interpreters

    other = interpreters.create()
    for kind in ("PyDLL", "CDLL"):
        other.exec(f"import ctypes\nfor _ in range(30): ctypes.{kind}({PATH!r}).act_out({STEP!r})")
    other.close()


def deep(levels=600):
    return deep(levels - 1) if levels else act(b"30( " + STEP + b" )")


def named():
    exec(compile("for _ in range(30): act(STEP)", "<b>\x1b[2J\n'é.py", "exec"))


globals()[sys.argv[1]]()
print("done")
