"""Times a token of the `llm` workload's models in PyTorch: eager, as a graph, and compiled in a graph.

    python3 examples/torch_llm.py smollm2-135m llama-3.2-1b --context 128

It does what a careful user would: bf16, joined QKV and gate-up weights, a fixed cache, and the token on the GPU.
A round is the same as the workload's, and so is its clock: from the first call to the end of the wait.
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    mlp_width: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int
    norms_heads: bool = False


SHAPES = {
    "smollm2-135m": Shape(30, 576, 1536, 9, 3, 64, 49152),
    "qwen3-0.6b": Shape(28, 1024, 3072, 16, 8, 128, 151936, norms_heads=True),
    "llama-3.2-1b": Shape(16, 2048, 8192, 32, 8, 64, 128256),
}
MODES = ("eager", "graph", "compiled")
EPSILON = 1e-5
TOLERANCE = 0.1  # of the logits, between two modes that both round every activation to bf16


def random(*size: int, deviation: float = 1) -> Tensor:
    return torch.randn(size, dtype=torch.bfloat16) * deviation


def matrix(rows: int, columns: int, output_deviation: float = 1) -> Tensor:
    return random(rows, columns, deviation=output_deviation / columns**0.5)


def gains(size: int) -> Tensor:
    return torch.rand(size, dtype=torch.bfloat16) + 0.5


def norm(values: Tensor, own_gains: Tensor) -> Tensor:
    return functional.rms_norm(values, own_gains.shape, own_gains, EPSILON)


def rotate(heads: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    front, back = heads.chunk(2, -1)
    return heads * cosines + torch.cat((-back, front), -1) * sines


class Layer:
    def __init__(self, shape: Shape, positions: int) -> None:
        self.shape = shape
        self.attention_gains, self.mlp_gains = gains(shape.width), gains(shape.width)
        self.query_gains, self.key_gains = gains(shape.head_size), gains(shape.head_size)
        self.qkv = matrix((shape.heads + 2 * shape.kv_heads) * shape.head_size, shape.width)
        self.output = matrix(shape.width, shape.heads * shape.head_size, 0.25)
        self.gate_up = matrix(2 * shape.mlp_width, shape.width)
        self.down = matrix(shape.width, shape.mlp_width, 0.25)
        self.keys, self.values = (random(1, shape.kv_heads, positions, shape.head_size) for _ in range(2))


def run_layer(layer: Layer, stream: Tensor, position: Tensor, cosines: Tensor, sines: Tensor, mask: Tensor) -> Tensor:
    shape = layer.shape
    heads = functional.linear(norm(stream, layer.attention_gains), layer.qkv).view(1, -1, 1, shape.head_size)
    queries, key, value = heads.split((shape.heads, shape.kv_heads, shape.kv_heads), 1)
    if shape.norms_heads:
        queries, key = norm(queries, layer.query_gains), norm(key, layer.key_gains)
    layer.keys.index_copy_(2, position, rotate(key, cosines, sines))
    layer.values.index_copy_(2, position, value)
    # The queries of a group stand as the rows of one head, which spares a copy of the cache for each.
    groups = rotate(queries, cosines, sines).view(1, shape.kv_heads, -1, shape.head_size)
    attended = functional.scaled_dot_product_attention(groups, layer.keys, layer.values, mask)
    stream = stream + functional.linear(attended.reshape(1, -1), layer.output)
    gate, up = functional.linear(norm(stream, layer.mlp_gains), layer.gate_up).chunk(2, -1)
    return stream + functional.linear(functional.silu(gate) * up, layer.down)


class Decoder:
    def __init__(self, shape: Shape, context: int, tokens: int) -> None:
        positions = (context + tokens + 7) // 8 * 8  # as the fast attention kernels want
        self.context = context
        self.layers = [Layer(shape, positions) for _ in range(shape.layers)]
        self.embeddings, self.final_gains = random(shape.vocabulary, shape.width), random(shape.width)
        frequencies = 1e5 ** -(torch.arange(0, shape.head_size, 2) / shape.head_size)
        angles = torch.outer(torch.arange(positions), frequencies).repeat(1, 2)
        self.cosines, self.sines = angles.cos().bfloat16(), angles.sin().bfloat16()
        self.masks = torch.full((positions, positions), -torch.inf, dtype=torch.bfloat16).triu(1)
        self.token, self.position = torch.ones(1, dtype=torch.long), torch.full((1,), context)
        self.logits = torch.empty(1, shape.vocabulary, dtype=torch.bfloat16)
        self.run_layer = run_layer

    def restart(self) -> None:
        self.token.fill_(1)
        self.position.fill_(self.context)

    def decode_token(self) -> None:
        stream = self.embeddings[self.token]
        cosines, sines, mask = self.cosines[self.position], self.sines[self.position], self.masks[self.position]
        for layer in self.layers:
            stream = self.run_layer(layer, stream, self.position, cosines, sines, mask)
        torch.mm(norm(stream, self.final_gains), self.embeddings.t(), out=self.logits)
        torch.argmax(self.logits, -1, out=self.token)
        self.position += 1


def prepare(decoder: Decoder, mode: str) -> Callable[[], None]:
    """Gives what decodes one token. Compiling one layer for all takes seconds, where the whole model takes minutes."""
    if mode == "eager":
        return decoder.decode_token
    if mode == "compiled":
        decoder = copy.copy(decoder)
        options: dict[str, str | int | bool] = {"coordinate_descent_tuning": True}
        decoder.run_layer = torch.compile(run_layer, fullgraph=True, dynamic=False, options=options)
    for _ in range(2):
        decoder.restart()
        decoder.decode_token()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        decoder.decode_token()
    replay: Callable[[], None] = graph.replay
    return replay


def first_logits(decoder: Decoder, decode_token: Callable[[], None]) -> Tensor:
    decoder.restart()
    decoder.logits.fill_(torch.nan)
    decode_token()
    return decoder.logits.float()


def time_round(decoder: Decoder, decode_token: Callable[[], None], tokens: int) -> float:
    decoder.restart()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(tokens):
        decode_token()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", choices=SHAPES)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--context", type=int, default=128)
    parser.add_argument("--tokens", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if not (1 <= options.context <= 4096 and 1 <= options.tokens <= 128 and options.rounds >= 1):
        parser.error("the context must be 1 to 4096, the tokens 1 to 128, and the rounds at least 1")
    if not torch.cuda.is_available():
        parser.exit(1, "PyTorch finds no GPU\n")
    print(f"Microseconds a token on the {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}")
    for name in options.models:
        torch.manual_seed(0)
        with torch.device("cuda"):
            decoder = Decoder(SHAPES[name], options.context, options.tokens)
        wanted = first_logits(decoder, decoder.decode_token)
        for mode in options.modes:
            decode_token = prepare(decoder, mode)
            error = float((first_logits(decoder, decode_token) - wanted).norm() / wanted.norm())
            if not error <= TOLERANCE:
                parser.exit(1, f"{name}, {mode}: the logits differ from the eager ones by {error:.2g}\n")
            seconds = statistics.median(
                time_round(decoder, decode_token, options.tokens) for _ in range(options.rounds)
            )
            print(f"{name:14} {mode:9} {seconds * 1e6:8.0f}", flush=True)


if __name__ == "__main__":
    with torch.no_grad():
        main()
