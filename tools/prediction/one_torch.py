"""The PyTorch programs of set one. timing.py says how to run them."""

import itertools
import math
from typing import Any

import numpy as np
import torch
from timing import Loop, Prepare, Program, eagerly, main
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset
from with_torch import TORCH


def ranking_server(prepare: Prepare) -> list[Loop]:
    """Four threads share a recommendation model and the default stream. A request picks the best of 100 items."""
    torch.manual_seed(1)
    fields, width, items = 12, 32, 100
    tables = nn.ModuleList(nn.Embedding(10_000, width) for _ in range(fields)).cuda()
    bottom = nn.Sequential(nn.Linear(13, 128), nn.ReLU(), nn.Linear(128, width), nn.ReLU()).cuda()
    hidden = [nn.Sequential(nn.Linear(n, 256), nn.ReLU()) for n in ((fields + 1) ** 2 + width, 256, 256)]
    top = nn.Sequential(*hidden, nn.Linear(256, 1), nn.Sigmoid()).cuda()

    def serve(seed: int) -> Loop:
        @prepare
        def rank(numbers: Tensor, categories: Tensor) -> Any:
            with torch.no_grad():
                dense, categories = bottom(numbers.cuda().log1p()), categories.cuda()
                features = torch.stack([dense] + [table(categories[:, i]) for i, table in enumerate(tables)], 1)
                pairs = (features @ features.mT).flatten(1)
                return top(torch.cat([dense, pairs], 1)).squeeze(1).topk(10).indices

        random = np.random.default_rng(seed)
        while True:
            numbers, categories = random.random((items, 13), np.float32), random.integers(10_000, size=(items, fields))
            yield rank(torch.from_numpy(numbers), torch.from_numpy(categories)).cpu()

    return [serve(seed) for seed in range(4)]


def text_classifier(prepare: Prepare) -> Loop:
    """Trains a small transformer under AdamW, from a DataLoader without workers."""
    torch.manual_seed(1)
    words, length, width = 8000, 48, 128
    data = TensorDataset(torch.randint(words, [20_000, length]), torch.randint(4, [20_000]))
    loader = DataLoader(data, batch_size=32, shuffle=True, drop_last=True)
    embed, places, head = nn.Embedding(words, width), nn.Embedding(length, width), nn.Linear(width, 4)
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(width, 4, 4 * width, batch_first=True), 2)
    model = nn.ModuleList([embed, places, encoder, head]).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, capturable=prepare is not eagerly)

    @prepare
    def train(tokens: Tensor, labels: Tensor) -> Any:
        tokens, labels = tokens.cuda(), labels.cuda()
        optimizer.zero_grad()
        loss: Any = functional.cross_entropy(head(encoder(embed(tokens) + places.weight).mean(1)), labels)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss.detach()

    for epoch in itertools.count():
        for batch, (tokens, labels) in enumerate(loader):
            loss = train(tokens, labels)
            if batch % 25 == 0:
                print(f"epoch {epoch}, batch {batch}: loss {loss.item():.3f}")
            yield head.weight


def pose_tracker(prepare: Prepare) -> Loop:
    """A mobile network finds 17 joints in each frame of a video, and the host smooths them."""
    torch.manual_seed(1)

    def convolve(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> Any:
        convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
        nn.init.kaiming_normal_(convolution.weight)
        return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU6())

    layers = [convolve(3, 16, 3, 2)]
    for inputs, outputs in itertools.pairwise([16, 32, 32, 64, 64, 64, 128, 128, 128, 128]):
        layers += [convolve(inputs, inputs, 3, outputs // inputs, inputs), convolve(inputs, outputs, 1)]
    model = nn.Sequential(*layers, nn.Upsample(scale_factor=4, mode="bilinear"), nn.Conv2d(128, 17, 1)).cuda().eval()
    grid = torch.cartesian_prod(torch.linspace(0, 1, 48), torch.linspace(0, 1, 48)).cuda()

    @prepare
    def locate(frame: Tensor) -> Any:
        with torch.no_grad():
            image = frame.cuda().permute(2, 0, 1)[None].float() / 127.5 - 1
            return (10 * model(image)[0].flatten(1)).softmax(1) @ grid

    joints = torch.zeros(17, 2)
    for frame in itertools.cycle(torch.randint(256, [30, 192, 192, 3], dtype=torch.uint8)):
        joints = 0.6 * joints + 0.4 * locate(frame).cpu()
        yield joints


def burgers(prepare: Prepare) -> Loop:
    """A physics-informed network learns Burgers' equation, from new points in every step."""
    torch.manual_seed(1)
    hidden = [nn.Sequential(nn.Linear(n, 64), nn.Tanh()) for n in (2, 64, 64, 64)]
    last = nn.Linear(64, 1)
    model = nn.Sequential(*hidden, last).cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True, capturable=prepare is not eagerly)
    start = functional.pad(torch.linspace(-1, 1, 256, device="cuda")[:, None], (0, 1))
    start_values = -torch.sin(math.pi * start[:, :1])

    @prepare
    def train() -> Any:
        x = (2 * torch.rand(2000, 1, device="cuda") - 1).requires_grad_()
        t = torch.rand(2000, 1, device="cuda", requires_grad=True)
        u = model(torch.cat([x, t], 1))
        u_x, u_t = torch.autograd.grad(u.sum(), [x, t], create_graph=True)
        (u_xx,) = torch.autograd.grad(u_x.sum(), x, create_graph=True)
        loss = (u_t + u * u_x - 0.01 / math.pi * u_xx).square().mean() + functional.mse_loss(model(start), start_values)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    for step in itertools.count():
        loss = train()
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.5f}")
        yield last.weight


def photo_index(prepare: Prepare) -> Loop:
    """A vision transformer embeds batches of 64 photographs, which keeps the GPU busy."""
    torch.manual_seed(1)
    with torch.device("cuda"):
        patches = nn.Conv2d(3, 768, 16, 16).bfloat16()
        layer = nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu", batch_first=True, norm_first=True)
        encoder = nn.TransformerEncoder(layer, 6, nn.LayerNorm(768), enable_nested_tensor=False).bfloat16().eval()
        places = torch.randn(196, 768).bfloat16()
    batches = [torch.randint(256, [64, 3, 224, 224], dtype=torch.uint8).pin_memory() for _ in range(3)]

    @prepare
    def embed(photographs: Tensor) -> Any:
        with torch.no_grad():
            images = photographs.cuda(non_blocking=True).bfloat16() / 127.5 - 1
            tokens = encoder(patches(images).flatten(2).mT + places)
            return functional.normalize(tokens.float().mean(1))

    for photographs in itertools.cycle(batches):
        yield embed(photographs).cpu()


PROGRAMS = {
    "ranking-server": Program(ranking_server, waits=True),
    "text-classifier": Program(text_classifier),
    "pose-tracker": Program(pose_tracker, waits=True),
    "burgers": Program(burgers),
    "photo-index": Program(photo_index, waits=True),
}

if __name__ == "__main__":
    main(TORCH, PROGRAMS)
