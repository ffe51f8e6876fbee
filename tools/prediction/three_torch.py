"""The PyTorch programs of set three. timing.py says how to run them."""

import itertools
from typing import Any

import numpy as np
import torch
from timing import Loop, Prepare, Program, eagerly, main
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader
from with_torch import TORCH


def lidar_server(prepare: Prepare) -> list[Loop]:
    """Two threads, one for each scanner, label the points of a sweep from their nearest neighbours."""
    torch.manual_seed(3)
    points, neighbours = 1024, 12
    sizes = [(3, 32), (32, 32), (32, 64), (64, 64)]
    edges = nn.ModuleList(nn.Sequential(nn.Linear(2 * a, b), nn.LayerNorm(b), nn.LeakyReLU(0.2)) for a, b in sizes)
    head = nn.Sequential(nn.Linear(2 * 192, 128), nn.ReLU(), nn.Linear(128, 8))
    nn.ModuleList([edges, head]).cuda().eval()

    def serve(scanner: int) -> Loop:
        @prepare
        def label(sweep: Tensor) -> Any:
            with torch.inference_mode():
                x = sweep.cuda()
                x = (x - x.mean(0)) / x.std()
                nearest = (x[:, None] - x).square().sum(2).topk(neighbours, largest=False).indices
                levels = []
                for edge in edges:
                    centres = x[:, None].expand(-1, neighbours, -1)
                    x = edge(torch.cat([centres, x[nearest] - centres], 2)).amax(1)
                    levels.append(x)
                local = torch.cat(levels, 1)
                return head(torch.cat([local, local.amax(0).expand_as(local)], 1)).softmax(1)

        random = np.random.default_rng(scanner)
        while True:
            returns = random.normal(0, 20, (1500, 3)).astype(np.float32)
            closest = np.argsort(np.linalg.norm(returns, axis=1))[:points]
            yield label(torch.from_numpy(returns[closest])).cpu()

    return [serve(scanner) for scanner in range(2)]


class Micrographs:
    """Noisy pictures of one round cell, each with its mask."""

    def __len__(self) -> int:
        return 2400

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        random = np.random.default_rng(index)
        (row, column), (rows, columns) = random.integers(12, 52, 2), np.ogrid[:64, :64]
        mask = (np.hypot(rows - row, columns - column) < random.uniform(5, 12))[None].astype(np.float32)
        return mask + random.standard_normal(mask.shape, np.float32), mask


def cell_segmenter(prepare: Prepare) -> Loop:
    """Trains a U-Net under a Dice loss, from a DataLoader with two workers."""
    torch.manual_seed(3)
    data: Any = Micrographs()
    loader = DataLoader(data, batch_size=8, shuffle=True, num_workers=2, pin_memory=True, persistent_workers=True)

    def twice(inputs: int, outputs: int) -> Any:
        pairs = [(nn.Conv2d(n, outputs, 3, padding=1), nn.GroupNorm(4, outputs)) for n in (inputs, outputs)]
        return nn.Sequential(*pairs[0], nn.ReLU(), *pairs[1], nn.ReLU())

    downs = nn.ModuleList([twice(1, 16), twice(16, 32)])
    ups = nn.ModuleList([twice(64 + 32, 32), twice(32 + 16, 16)])
    bottom, head = twice(32, 64), nn.Conv2d(16, 1, 1)
    model = nn.ModuleList([downs, bottom, ups, head]).cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-4, capturable=prepare is not eagerly)

    @prepare
    def train(images: Tensor, masks: Tensor) -> Any:
        x, masks, skipped = images.cuda(non_blocking=True), masks.cuda(non_blocking=True), []
        for down in downs:
            skipped.append(down(x))
            x = functional.max_pool2d(skipped[-1], 2)
        x = bottom(x)
        for up in ups:
            x = up(torch.cat([functional.interpolate(x, scale_factor=2), skipped.pop()], 1))
        chances = head(x).sigmoid()
        loss = 1 - (2 * (chances * masks).sum() + 1) / (chances.sum() + masks.sum() + 1)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.detach()

    for epoch in itertools.count():
        total = 0.0
        for images, masks in loader:
            total += train(images, masks).item()
            yield head.weight
        print(f"epoch {epoch}: Dice {1 - total / len(loader):.3f}")


def citation_graph(prepare: Prepare) -> Loop:
    """Trains GraphSAGE on a whole graph of papers, and tests it on the unlabelled ones after every 30 epochs."""
    torch.manual_seed(3)
    papers, labelled, topics = 3000, 600, 7
    words, labels = torch.randn(papers, 500, device="cuda"), torch.randint(topics, [papers], device="cuda")
    citing, cited = torch.randint(papers, [2, 12_000], device="cuda")
    degrees = torch.bincount(cited, minlength=papers).clamp(min=1)[:, None]
    first, last = nn.Linear(500, 64), nn.Linear(64, topics)
    layers = nn.ModuleList(nn.Linear(128, 64) for _ in range(3))
    model = nn.ModuleList([first, layers, last]).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, capturable=prepare is not eagerly)

    def classify(training: bool) -> Any:
        x = first(words)
        for layer in layers:
            around = torch.zeros_like(x).index_add(0, cited, x.index_select(0, citing)) / degrees
            x = functional.dropout(functional.normalize(layer(torch.cat([x, around], 1)).relu()), 0.3, training)
        return last(x)

    @prepare
    def train() -> Any:
        optimizer.zero_grad()
        loss: Any = functional.cross_entropy(classify(True)[:labelled], labels[:labelled])
        loss.backward()
        optimizer.step()
        return loss.detach()

    for epoch in itertools.count(1):
        train()
        if epoch % 30 == 0:
            with torch.no_grad():
                right = (classify(False).argmax(1) == labels)[labelled:]
            print(f"epoch {epoch}: accuracy {right.float().mean().item():.3f}")
        yield last.weight


def noise_suppressor(prepare: Prepare) -> Loop:
    """Cleans a call ten milliseconds at a time, with recurrent cells that give a gain for each frequency."""
    torch.manual_seed(3)
    hop, bins, width = 480, 481, 256
    with torch.device("cuda"):
        encode, decode = nn.Linear(bins, width), nn.Linear(width, bins)
        cells = [nn.GRUCell(width, width) for _ in range(3)]
        window, states = torch.hann_window(2 * hop).sqrt(), torch.zeros(len(cells), 1, width)
        heard, tail, floor = torch.zeros(2 * hop), torch.zeros(hop), torch.zeros(bins)

    @prepare
    def clean(samples: Tensor) -> Any:
        with torch.no_grad():
            heard.copy_(torch.cat([heard[hop:], samples.cuda()]))
            spectrum = torch.fft.rfft(heard * window)
            levels = (spectrum.abs() + 1e-6).log()
            floor.lerp_(levels, 0.02)
            x = encode(levels - floor).tanh()[None]
            for cell, state in zip(cells, states):
                x = x + state.copy_(cell(x, state))
            frame = torch.fft.irfft(spectrum * decode(x[0]).sigmoid()) * window
            finished = frame[:hop] + tail
            tail.copy_(frame[hop:])
            return finished.clamp(-1, 1)

    for samples in itertools.cycle((0.1 * torch.randn(500 * hop)).split(hop)):
        yield clean(samples).cpu()


def upscaler(prepare: Prepare) -> Loop:
    """Doubles the size of a video's frames with a residual network in half precision, which keeps the GPU busy."""
    torch.manual_seed(3)

    def convolve(inputs: int = 64, outputs: int = 64) -> Any:
        return nn.Conv2d(inputs, outputs, 3, padding=1)

    stem, tail = convolve(inputs=3), nn.Sequential(convolve(outputs=12), nn.PixelShuffle(2))
    blocks = nn.ModuleList(nn.Sequential(convolve(), nn.ReLU(inplace=True), convolve()) for _ in range(8))
    nn.ModuleList([stem, blocks, tail]).cuda().half()
    frames = [torch.randint(256, [540, 960, 3], dtype=torch.uint8).pin_memory() for _ in range(5)]

    @prepare
    def enlarge(frame: Tensor) -> Any:
        with torch.no_grad():
            image = frame.cuda(non_blocking=True)[None].permute(0, 3, 1, 2).half() / 255
            x = stem(image)
            for block in blocks:
                x = x + 0.1 * block(x)
            large = tail(x) + functional.interpolate(image, scale_factor=2, mode="bilinear")
            return (255 * large[0].clamp(0, 1)).byte().permute(1, 2, 0).contiguous()

    for frame in itertools.cycle(frames):
        yield enlarge(frame).cpu()


PROGRAMS = {
    "lidar-server": Program(lidar_server, waits=True),
    "cell-segmenter": Program(cell_segmenter, waits=True),
    "citation-graph": Program(citation_graph),
    "noise-suppressor": Program(noise_suppressor, waits=True),
    "upscaler": Program(upscaler, waits=True),
}

if __name__ == "__main__":
    main(TORCH, PROGRAMS)
