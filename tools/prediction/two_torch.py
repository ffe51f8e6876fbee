"""The PyTorch programs of set two. timing.py says how to run them."""

import itertools
import random
from typing import Any

import numpy as np
import torch
from timing import Loop, Prepare, Program, eagerly, main
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader
from with_torch import TORCH


def keyword_server(prepare: Prepare) -> list[Loop]:
    """Three threads, each with a stream of its own, look for 35 words in a second of sound."""
    torch.manual_seed(2)
    width = 96

    def block() -> Any:
        mix = nn.Conv1d(width, width, 9, padding=4, groups=width)
        return nn.Sequential(nn.GroupNorm(1, width), mix, nn.Conv1d(width, 2 * width, 1), nn.GLU(1))

    filters, head = nn.Conv1d(1, width, 400, 160).cuda(), nn.Linear(width, 35).cuda()
    blocks = nn.ModuleList(block() for _ in range(6)).cuda()

    def serve(seed: int) -> Loop:
        @prepare
        def recognise(samples: Tensor) -> Any:
            with torch.inference_mode():
                sound = samples.cuda().float()
                x = filters(((sound - sound.mean()) / sound.std())[None, None]).square().log1p()
                for layer in blocks:
                    x = x + layer(x)
                return head(x.amax(2)).softmax(1)

        stream: Any = torch.cuda.Stream()
        clips = [np.random.default_rng([seed, clip]).bytes(32_000) for clip in range(21)]
        for clip in itertools.cycle(clips):
            with torch.cuda.stream(stream):
                chances = recognise(torch.frombuffer(bytearray(clip), dtype=torch.int16)).cpu()
            yield chances

    return [serve(seed) for seed in range(3)]


class Crops:
    """Small labelled images, each cut and mirrored at random."""

    def __init__(self) -> None:
        self.images = torch.randint(256, [1000, 3, 40, 40], dtype=torch.uint8)

    def __len__(self) -> int:
        return 50_000

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        top, left = random.randrange(9), random.randrange(9)
        image = self.images[index % len(self.images), :, top : top + 32, left : left + 32]
        return (image.flip(2) if random.random() < 0.5 else image) / 255, index % 10


def image_classifier(prepare: Prepare) -> Loop:
    """Trains a residual network in mixed precision, from a DataLoader with four workers."""
    torch.manual_seed(2)
    data: Any = Crops()
    loader = DataLoader(data, 64, shuffle=True, num_workers=4, pin_memory=True, drop_last=True, persistent_workers=True)

    def convolve(inputs: int, outputs: int, stride: int = 1) -> Any:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())

    entries = nn.ModuleList([convolve(3, 32), convolve(32, 64, 2), convolve(64, 128, 2)])
    residuals = nn.ModuleList(nn.Sequential(convolve(n, n), convolve(n, n)) for n in (32, 64, 128))
    head = nn.Linear(128, 10)
    model = nn.ModuleList([entries, residuals, head]).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=5e-4, nesterov=True)
    correct = torch.zeros([], device="cuda")

    @prepare
    def train(images: Tensor, labels: Tensor) -> Any:
        x, labels = images.cuda(non_blocking=True), labels.cuda(non_blocking=True)
        with torch.autocast("cuda", torch.bfloat16):
            for entry, residual in zip(entries, residuals):
                x = entry(x)
                x = x + residual(x)
            scores = head(x.mean([2, 3]))
            loss: Any = functional.cross_entropy(scores, labels, label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        correct.add_((scores.argmax(1) == labels).sum())
        return loss.detach()

    while True:
        for batch, (images, labels) in enumerate(loader, 1):
            loss = train(images, labels)
            if batch % 39 == 0:
                print(f"batch {batch}: loss {loss.item():.3f}, {correct.item():.0f} right so far")
            yield head.weight


def gan(prepare: Prepare) -> Loop:
    """Two perceptrons train against each other under Adam. Both losses are read in every step."""
    torch.manual_seed(2)

    def perceptron(*sizes: int) -> Any:
        hidden = [nn.Sequential(nn.Linear(*pair), nn.LeakyReLU(0.2)) for pair in itertools.pairwise(sizes[:-1])]
        return nn.Sequential(*hidden, nn.Linear(*sizes[-2:])).cuda()

    def descend(optimizer: Any, loss: Any) -> Any:
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    forger, critic = perceptron(64, 256, 512, 784), perceptron(784, 512, 256, 1)
    forging, judging = (
        torch.optim.Adam(model.parameters(), 2e-4, (0.5, 0.999), capturable=prepare is not eagerly)
        for model in (forger, critic)
    )
    data = torch.rand(10_000, 784, device="cuda") * 2 - 1

    @prepare
    def train() -> Any:
        real = data[torch.randint(len(data), [128], device="cuda")]
        fake = forger(torch.randn(128, 64, device="cuda")).tanh()
        mistakes = functional.softplus(-critic(real)) + functional.softplus(critic(fake.detach()))
        critic_loss = descend(judging, mistakes.mean())
        return torch.stack([critic_loss, descend(forging, functional.softplus(-critic(fake)).mean())])

    history = []
    while True:
        history.append(train().tolist())
        yield forger[-1].weight


def planner(prepare: Prepare) -> Loop:
    """Model-predictive control: 512 noisy plans go through learnt dynamics, and the host carries out their mean."""
    torch.manual_seed(2)
    plans, horizon, states, actions = 512, 15, 12, 4
    hidden = [nn.Sequential(nn.Linear(n, 128), nn.SiLU()) for n in (states + actions, 128)]
    dynamics = nn.Sequential(*hidden, nn.Linear(128, states)).cuda()
    plan = torch.zeros(horizon, actions, device="cuda")

    @prepare
    def decide(state: Tensor) -> Any:
        with torch.no_grad():
            x, costs = state.cuda().expand(plans, -1), torch.zeros(plans, device="cuda")
            tried = (plan + 0.3 * torch.randn(plans, horizon, actions, device="cuda")).clamp(-1, 1)
            for action in tried.unbind(1):
                x = x + 0.1 * dynamics(torch.cat([x, action], 1))
                costs += x.square().sum(1) + 0.01 * action.square().sum(1)
            best = torch.einsum("p,pha->ha", (-costs).softmax(0), tried)
            plan.copy_(best.roll(-1, 0))
            return best[0]

    world = np.random.default_rng(2)
    effect = world.standard_normal((states, actions))
    while True:
        state = world.standard_normal(states)
        plan.zero_()
        for _ in range(90):
            action = decide(torch.tensor(state, dtype=torch.float32)).cpu()
            state = 0.98 * state + 0.05 * np.tanh(effect @ action.numpy())
            yield action


def radiance_field(prepare: Prepare) -> Loop:
    """Fits a neural radiance field to 2,048 rays at a time, which keeps the GPU busy."""
    torch.manual_seed(2)
    rays, samples = 2048, 64
    hidden = [nn.Sequential(nn.Linear(n, 256), nn.ReLU()) for n in (48, 256, 256, 256)]
    last = nn.Linear(256, 4)
    model = nn.Sequential(*hidden, last).cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4, fused=True, capturable=prepare is not eagerly)
    scene, octaves = torch.rand(100_000, 3, 3, device="cuda"), 2.0 ** torch.arange(8, device="cuda")
    depths = torch.linspace(0, 2, samples, device="cuda")

    @prepare
    def train() -> Any:
        origins, directions, colours = scene[torch.randint(len(scene), [rays], device="cuda")].unbind(1)
        jittered = depths + torch.rand(rays, samples, device="cuda") * 2 / samples
        angles = ((origins[:, None] + jittered[..., None] * directions[:, None])[..., None] * octaves).flatten(2)
        field = model(torch.cat([angles.sin(), angles.cos()], 2))
        thickness = functional.softplus(field[..., 3]) * 2 / samples
        weights = (thickness - thickness.cumsum(1)).exp() * (1 - (-thickness).exp())
        loss: Any = functional.mse_loss((weights[..., None] * field[..., :3].sigmoid()).sum(1), colours)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    for step in itertools.count():
        loss = train()
        if step % 20 == 0:
            print(f"step {step}: {-10 * loss.log10().item():.2f} dB")
        yield last.weight


PROGRAMS = {
    "keyword-server": Program(keyword_server, waits=True),
    "image-classifier": Program(image_classifier),
    "gan": Program(gan, waits=True),
    "planner": Program(planner, waits=True),
    "radiance-field": Program(radiance_field),
}

if __name__ == "__main__":
    main(TORCH, PROGRAMS)
