"""Replays a PyTorch function as a CUDA graph."""

from typing import Any

import torch
from timing import CALLS_BEFORE_CAPTURE, Framework, Function
from torch import Tensor


class Graphed:
    """Its first calls are eager. Later ones copy their arguments to fixed places on the GPU, and replay."""

    def __init__(self, function: Function) -> None:
        self.function, self.calls = function, 0
        self.graph = torch.cuda.CUDAGraph()
        # cuBLAS has a workspace for each stream, which graphs that run together must not share.
        self.stream: Any = torch.cuda.Stream()

    def warm_up(self, arguments: tuple[Tensor, ...]) -> Any:
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            result = self.function(*arguments)
        torch.cuda.synchronize()
        return result

    def capture(self, arguments: tuple[Tensor, ...]) -> None:
        self.inputs = [argument.to("cuda", copy=True) for argument in arguments]
        self.pinned = [argument.is_pinned() for argument in arguments]
        # A loader's thread may pin memory meanwhile.
        with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
            self.result = self.function(*self.inputs)
        torch.cuda.synchronize()

    def __call__(self, *arguments: Tensor) -> Any:
        self.calls += 1
        if self.calls <= CALLS_BEFORE_CAPTURE:
            return self.warm_up(arguments)
        if self.calls == CALLS_BEFORE_CAPTURE + 1:
            self.capture(arguments)
        for fixed, argument, pinned in zip(self.inputs, arguments, self.pinned):
            fixed.copy_(argument, non_blocking=pinned)
        self.graph.replay()
        return self.result


TORCH = Framework(Graphed, lambda result: result.detach().cpu().numpy())
