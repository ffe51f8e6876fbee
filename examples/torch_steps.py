"""PyTorch programs that know nothing of launchtax, to try `launchtax profile` on and to hold it against.

torch_steps.py              lists them
torch_steps.py NAME STEPS   runs so many steps
torch_steps.py NAME time    prints the nanoseconds of an eager step, of a graph with the same result, and of a step
                            that replays that graph; or nothing, if the program cannot be captured
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

Step = Callable[[], Tensor]


def decode() -> Step:
    """One token of a 12-layer transformer, with a key-value cache that is half full."""
    width, heads, length, words = 768, 12, 512, 32000
    embed, head = nn.Embedding(words, width).half(), nn.Linear(width, words).half()
    sizes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    layers = [[nn.Linear(*size).half() for size in sizes] for _ in range(12)]
    caches = torch.randn(len(layers), 2, 1, heads, length, width // heads).half()
    token, position, positions = torch.tensor([7]), torch.tensor([length // 2]), torch.arange(length)

    def step() -> Tensor:
        with torch.no_grad():
            x = embed(token)
            hidden = positions > position
            for (mix, project, up, down), (keys, values) in zip(layers, caches):
                query, key, value = mix(functional.layer_norm(x, [width])).view(3, 1, heads, 1, -1)
                keys.index_copy_(2, position, key)
                values.index_copy_(2, position, value)
                scores = (query @ keys.mT * (width // heads) ** -0.5).masked_fill(hidden, -torch.inf)
                x = x + project((scores.softmax(-1) @ values).view(1, width))
                x = x + down(functional.gelu(up(functional.layer_norm(x, [width]))))
            return head(functional.layer_norm(x, [width])).float().softmax(-1)

    return step


def recurrent() -> Step:
    """A GRU cell over 40 time steps."""
    cell, inputs = nn.GRUCell(128, 128), torch.randn(40, 8, 128)

    def step() -> Tensor:
        with torch.no_grad():
            state = torch.zeros_like(inputs[0])
            for x in inputs:
                state = cell(x, state)
            return state

    return step


def training(model: Any, inputs: Tensor) -> Step:
    labels = torch.randint(10, [len(inputs)])
    # So slow a rate keeps the gradient the same from step to step, and the graph's can be checked against it.
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-9, momentum=0.9)

    def step() -> Tensor:
        optimizer.zero_grad()
        functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
        return next(model.parameters()).grad

    return step


def small_training() -> Step:
    """A six-layer convolutional network with batch normalisation, on 16 small images."""
    blocks = [nn.Sequential(nn.Conv2d(n, 16, 3), nn.BatchNorm2d(16), nn.ReLU()) for n in [3] + 5 * [16]]
    return training(nn.Sequential(*blocks, nn.Flatten(), nn.Linear(16 * 12 * 12, 10)), torch.randn(16, 3, 24, 24))


def large_training() -> Step:
    """Four layers of width 2048 on a batch of 4096, which keep the GPU busy."""
    blocks = [nn.Sequential(nn.Linear(2048, 2048), nn.GELU()) for _ in range(4)]
    return training(nn.Sequential(*blocks, nn.Linear(2048, 10)), torch.randn(4096, 2048))


def compiled() -> Step:
    """Eight gated residual blocks under torch.compile, in its default mode, which makes no graphs."""
    width = 512
    blocks = [(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.Linear(2 * width, width)) for _ in range(8)]
    inputs = torch.randn(32, width)

    def forward(x: Tensor) -> Tensor:
        for norm, up, down in blocks:
            gate, value = up(norm(x)).chunk(2, -1)
            x = x + down(functional.silu(gate) * value)
        return x.log_softmax(-1)

    compiled_forward = torch.compile(forward)

    def step() -> Tensor:
        with torch.no_grad():
            return compiled_forward(inputs)

    return step


def denoise() -> Step:
    """One pass of a three-level U-Net over a small image, as a diffusion model makes them."""

    def block(inputs: int, outputs: int) -> Any:
        layers = [[nn.Conv2d(n, outputs, 3, padding=1), nn.GroupNorm(8, outputs), nn.SiLU()] for n in (inputs, outputs)]
        return nn.Sequential(*layers[0], *layers[1]).half()

    downs, ups = [block(8, 32), block(32, 64), block(64, 64)], [block(128, 64), block(128, 32), block(64, 8)]
    image = torch.randn(1, 8, 32, 32).half()

    def step() -> Tensor:
        with torch.no_grad():
            x, skips = image, []
            for down in downs:
                skips.append(down(x))
                x = functional.avg_pool2d(skips[-1], 2)
            for up in ups:
                x = up(torch.cat([functional.interpolate(x, scale_factor=2), skips.pop()], 1))
            return (image - 0.1 * x).float()

    return step


def batched_decode() -> Step:
    """A token for each of four sequences, in eight Llama-style layers with a fixed cache."""
    batch, width, heads, length = 4, 1024, 16, 256
    sizes = [(width, 3 * width), (width, width), (width, 6 * width), (3 * width, width)]
    layers = [[nn.Linear(*size, bias=False).bfloat16() for size in sizes] for _ in range(8)]
    caches = torch.randn(len(layers), 2, batch, heads, length, width // heads).bfloat16()
    tokens, position = torch.randn(batch, width).bfloat16(), torch.tensor([length - 1])
    angles = torch.rand(width // heads).bfloat16()
    cosines, sines = angles.cos(), angles.sin()

    def turn(x: Tensor) -> Tensor:
        front, back = x.chunk(2, -1)
        return x * cosines + torch.cat([-back, front], -1) * sines

    def step() -> Tensor:
        with torch.no_grad():
            x = tokens
            for (mix, project, up, down), (keys, values) in zip(layers, caches):
                query, key, value = mix(functional.rms_norm(x, [width])).view(batch, 3, heads, 1, -1).unbind(1)
                keys.index_copy_(2, position, turn(key))
                values.index_copy_(2, position, value)
                x = x + project(functional.scaled_dot_product_attention(turn(query), keys, values).flatten(1))
                gate, inner = up(functional.rms_norm(x, [width])).chunk(2, -1)
                x = x + down(functional.silu(gate) * inner)
            return x.float()

    return step


class MessagePassing(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, nodes: int, width: int) -> None:
        super().__init__()
        self.sources, self.targets = torch.randint(nodes, [2, 4 * nodes])
        self.layers = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(4))
        self.classes = nn.Linear(width, 10)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            received = torch.zeros_like(x).index_add(0, self.targets, x.index_select(0, self.sources))
            x = layer(torch.cat([x, received], 1)).relu()
        return self.classes(x).float()


def message_passing() -> Step:
    """Training a four-layer graph network on 1,000 nodes."""
    return training(MessagePassing(1000, 64), torch.randn(1000, 64))


def median_ns(issue: Callable[[], object], steps: int) -> float:
    """Of the last three quarters of steps that each end with a wait."""
    times = []
    for _ in range(steps):
        start = time.perf_counter_ns()
        issue()
        torch.cuda.synchronize()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times[steps // 4 :])


class LoaderTraining:
    """A perceptron under Adam, fed by a DataLoader. It waits only to read its loss, at every tenth step."""

    BATCH, WIDTH, LOG_EVERY = 128, 512, 10

    def __init__(self) -> None:
        layers = [
            nn.Sequential(nn.Linear(self.WIDTH, self.WIDTH), nn.BatchNorm1d(self.WIDTH), nn.Tanh()) for _ in range(5)
        ]
        self.model = nn.Sequential(*layers, nn.Linear(self.WIDTH, 10))
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=1e-9, capturable=True)
        self.inputs, self.labels = torch.randn(self.BATCH, self.WIDTH), torch.randint(10, [self.BATCH])

    def __call__(self) -> Tensor:
        self.optimizer.zero_grad()
        loss = functional.cross_entropy(self.model(self.inputs), self.labels)
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def median_ns(self, issue: Step, steps: int) -> float:
        """Of the last three quarters of the stretches between two readings of the loss."""
        data = TensorDataset(torch.randn(steps * self.BATCH, self.WIDTH), torch.randint(10, [steps * self.BATCH]))
        times, start = [], time.perf_counter_ns()
        for i, (inputs, labels) in enumerate(DataLoader(data, self.BATCH, num_workers=4, pin_memory=True), 1):
            self.inputs.copy_(inputs, non_blocking=True)
            self.labels.copy_(labels, non_blocking=True)
            loss = issue()
            if i % self.LOG_EVERY == 0 or i == steps:
                loss.item()
                times.append((time.perf_counter_ns() - start) / self.LOG_EVERY)
                start = time.perf_counter_ns()
        return statistics.median(times[len(times) // 4 :])

    def graph_ns(self, replay: Step) -> float:
        """The GPU's part of a step: the two uploads and the graph, with no loader to wait for."""
        inputs, labels = self.inputs.cpu().pin_memory(), self.labels.cpu().pin_memory()

        def stretch() -> None:
            for _ in range(self.LOG_EVERY):
                self.inputs.copy_(inputs, non_blocking=True)
                self.labels.copy_(labels, non_blocking=True)
                replay()

        return median_ns(stretch, 20) / self.LOG_EVERY


class Policy:
    """An agent that acts in a simulation on the CPU. The simulation's time stays, whatever a graph does."""

    AGENTS, SENSES, ACTIONS = 16, 32, 4

    def __init__(self) -> None:
        layers = [nn.Sequential(nn.Linear(n, 128), nn.LayerNorm(128), nn.Tanh()) for n in [self.SENSES] + 7 * [128]]
        self.model = nn.Sequential(*layers, nn.Linear(128, self.ACTIONS), nn.Softmax(-1))
        self.senses = torch.rand(self.AGENTS, self.SENSES, device="cpu").pin_memory()
        self.actions = torch.zeros(self.AGENTS, self.ACTIONS, device="cpu").pin_memory()

    def __call__(self) -> Tensor:
        with torch.no_grad():
            actions: Tensor = self.model(self.senses.cuda(non_blocking=True))
            self.actions.copy_(actions, non_blocking=True)
            return actions

    def median_ns(self, issue: Step, steps: int) -> float:
        speeds = self.AGENTS * self.ACTIONS * [0.0]

        def simulate_and_act() -> None:
            forces = self.actions.flatten().tolist()
            for _ in range(60):
                speeds[:] = [0.9 * speed + math.sin(force) for speed, force in zip(speeds, forces)]
            issue()

        return median_ns(simulate_and_act, steps)

    def graph_ns(self, replay: Step) -> float:
        return median_ns(replay, 100)


def generate(tokens: int) -> None:
    """Transformers' generate() on a small Llama. Its cache grows and it waits within a token, so no graph can hold it."""
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        vocab_size=8000,
        hidden_size=512,
        intermediate_size=1536,
        num_hidden_layers=6,
        num_attention_heads=8,
        num_key_value_heads=2,
    )
    with torch.device("cuda"):
        model, prompt = LlamaForCausalLM(config).half().eval(), torch.randint(3, 8000, [1, 20])
    model.generate(prompt, min_new_tokens=tokens, max_new_tokens=tokens, do_sample=True, top_k=20, pad_token_id=0)


PROGRAMS: dict[str, Callable[[], Step]] = {
    "decode": decode,
    "gru": recurrent,
    "small-training": small_training,
    "large-training": large_training,
    "loader-training": LoaderTraining,
    "compiled": compiled,
    "denoise": denoise,
    "batched-decode": batched_decode,
    "message-passing": message_passing,
    "policy": Policy,
}
WITH_OWN_LOOP = (LoaderTraining, Policy)


def loop_ns(program: Step, issue: Step, steps: int) -> float:
    return program.median_ns(issue, steps) if isinstance(program, WITH_OWN_LOOP) else median_ns(issue, steps)


def time_both(step: Step) -> None:
    eager_ns = loop_ns(step, step, 400)  # long enough to outlast a slow or fast spell of the host
    wanted = step().clone()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        result = step()

    def replay() -> Tensor:
        graph.replay()
        return result

    result.fill_(torch.nan)
    if not (replay() - wanted).norm() < 0.05 * wanted.norm():
        sys.exit("the graph gives another result")
    replayed_ns = loop_ns(step, replay, 200)
    graph_ns = step.graph_ns(replay) if isinstance(step, WITH_OWN_LOOP) else replayed_ns
    print(round(eager_ns), round(graph_ns), round(replayed_ns))


def main(arguments: list[str]) -> None:
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU")
    names = [*PROGRAMS, "generate"]
    if not arguments:
        print(*names, sep="\n")
        return
    name, mode = (arguments + [""])[:2]
    if name not in names or not (mode == "time" or (mode.isdecimal() and int(mode) > 0)):
        sys.exit(__doc__)
    torch.manual_seed(1)
    if name == "generate":
        if mode != "time":
            generate(int(mode))
        return
    torch.cuda.set_stream(torch.cuda.Stream())  # the default stream cannot be captured
    # A default device costs host time in every call, so it is only for setting up.
    with torch.device("cuda"):
        step = PROGRAMS[name]()
    if mode == "time":
        time_both(step)
    else:
        print(round(loop_ns(step, step, int(mode))), "ns a step")


if __name__ == "__main__":
    main(sys.argv[1:])
