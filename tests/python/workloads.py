"""Workloads on the stand-in for PyTorch, each right or wrong in one way."""

import os
import signal

import launchtax
import torch


@launchtax.workload(variants=["split", "fused"], parameters={"length": [4, 8]})
def chain(variant, length):
    """A chain of additions."""
    print("What a workload prints is no event.")
    x = torch.rand(8)

    def split():
        y = x
        for _ in range(length):
            y = y + 1
        return {"sum": y}

    return split if variant == "split" else lambda: {"sum": x + length}


@launchtax.workload(variants=["right", "wrong"])
def mismatch(variant):
    x = torch.rand(8)
    return lambda: x + (1 if variant == "right" else 1.01)


@launchtax.workload(parameters={"rate": ["constant", "scheduled", "tensor"]})
def training(rate):
    weights, rates, on_gpu = torch.rand(8), [1e-3], torch.tensor([1e-3] * 8)

    def step():
        rates[0] *= 0.99 if rate == "scheduled" else 1  # far less than the tolerance between variants would show
        return weights.add_(on_gpu.add_(-1e-5) if rate == "tensor" else rates[0])

    return step


@launchtax.workload()
def strays():
    x, between = torch.rand(8), torch.zeros(8)
    return lambda: between.assign(lambda: x.values, captured=False) + 1


@launchtax.workload()
def waits():
    x = torch.rand(8)
    return lambda: x + (x + 1).item()


@launchtax.workload()
def raises():
    return lambda: 1 / 0


@launchtax.workload()
def lacks():
    import no_such_framework

    return no_such_framework.step


@launchtax.workload(variants=["first", "second"])
def hangs(variant):
    return signal.pause


@launchtax.workload()
def crashes():
    return lambda: os.kill(os.getpid(), signal.SIGKILL)


@launchtax.workload()
def spoils():
    torch.state.healthy = False
    raise RuntimeError("an illegal memory access")


@launchtax.workload()
def last():
    assert torch.state.healthy
    x = torch.rand(8)
    return lambda: x + 1
