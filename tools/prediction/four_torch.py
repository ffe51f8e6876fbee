"""The PyTorch programs of set four. timing.py says how to run them."""

import io
import itertools
from typing import Any

import numpy as np
import torch
from timing import Loop, Prepare, Program, eagerly, main
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset
from with_torch import TORCH


def perceptron(*sizes: int) -> Any:
    layers = [layer for pair in itertools.pairwise(sizes) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


def molecule_server(prepare: Prepare) -> list[Loop]:
    """Three threads, each with a stream, predict the properties of padded batches of molecules with SchNet."""
    torch.manual_seed(4)
    batch, atoms, width, cutoff = 4, 40, 64, 5.0
    with torch.device("cuda"):
        embed, readout = nn.Embedding(10, width), perceptron(width, 32, 12)
        blocks = [(perceptron(25, width, width), nn.Linear(width, width), perceptron(*[width] * 3)) for _ in range(3)]
        centres, others = torch.linspace(0, cutoff, 25), 1 - torch.eye(atoms)
    torch.cuda.synchronize()

    def serve(worker: int) -> Loop:
        @prepare
        def predict(elements: Tensor, positions: Tensor) -> Any:
            with torch.no_grad():
                elements, positions = elements.cuda(), positions.cuda()
                x, present = embed(elements), elements > 0
                distances = torch.linalg.vector_norm(positions[:, :, None] - positions[:, None], dim=3)
                basis = (-10 * (distances[..., None] - centres).square()).exp()
                reach = (1 + (distances.clamp(max=cutoff) * (np.pi / cutoff)).cos()) / 2 * others * present[:, None]
                for filters, send, update in blocks:
                    x = x + update((filters(basis) * reach[..., None] * send(x)[:, None]).sum(2))
                return (readout(x) * present[..., None]).sum(1)

        random = np.random.default_rng(worker)
        stream: Any = torch.cuda.Stream()
        while True:
            elements, positions = np.zeros((batch, atoms), np.int64), np.zeros((batch, atoms, 3), np.float32)
            for row, size in enumerate(random.integers(8, atoms, batch)):
                elements[row, :size] = random.integers(1, 10, size)
                positions[row, :size] = random.normal(0, 0.9, (size, 3)).cumsum(0)
            with torch.cuda.stream(stream):
                answer = predict(torch.from_numpy(elements), torch.from_numpy(positions)).cpu()
            yield answer

    return [serve(worker) for worker in range(3)]


def demand_forecaster(prepare: Prepare) -> Loop:
    """Trains N-BEATS on quantiles of tomorrow's demand for power, from a DataLoader, with logs and checkpoints."""
    torch.manual_seed(4)
    past, future = 168, 24
    hours = torch.arange(12_000)
    demand = 5 + (hours * (2 * np.pi / 24)).sin() + 0.5 * (hours % 168 < 120) + 0.2 * torch.randn(len(hours))
    windows = TensorDataset(*demand.unfold(0, past + future, 1).split([past, future], 1))
    loader = DataLoader(windows, batch_size=64, shuffle=True, drop_last=True, pin_memory=True)
    quantiles = torch.tensor([0.1, 0.5, 0.9], device="cuda")
    blocks = [perceptron(past, 256, 256, 256, past + 3 * future) for _ in range(4)]
    model = nn.ModuleList(blocks).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True, capturable=prepare is not eagerly)

    @prepare
    def train(history: Tensor, wanted: Tensor) -> Any:
        history, wanted = history.cuda(non_blocking=True), wanted.cuda(non_blocking=True)
        level, spread = history.mean(1, keepdim=True), history.std(1, keepdim=True)
        rest, forecast = (history - level) / spread, history.new_zeros(len(history), 3 * future)
        for block in blocks:
            explained, predicted = block(rest).split([past, 3 * future], 1)
            rest, forecast = rest - explained, forecast + predicted
        errors = wanted[..., None] - (forecast * spread + level).view(-1, future, 3)
        loss: Any = torch.maximum(quantiles * errors, (quantiles - 1) * errors).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss.detach()

    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    for step, (history, wanted) in enumerate(batches, 1):
        loss = train(history, wanted)
        if step % 20 == 0:
            print(f"step {step}: loss {loss.item():.4f}")
        if step % 100 == 0:
            torch.save(model.state_dict(), io.BytesIO())
        yield blocks[-1][-1].bias


def rover_controller(prepare: Prepare) -> Loop:
    """Steers a rover past rocks by model-predictive control, which tries a fixed sample of plans at every tick."""
    torch.manual_seed(4)
    samples, horizon, dt = 2048, 12, 0.1
    with torch.device("cuda"):
        nudges, plan = 0.5 * torch.randn(samples, horizon, 2), torch.zeros(horizon, 2)
        rocks = 12 * torch.rand(20, 2) - 6

    @prepare
    def control(state: Tensor, goal: Tensor) -> Any:
        state, goal = state.cuda(), goal.cuda()
        tried = (plan + nudges).clamp(-2, 2)
        place, heading, costs = state[:2], state[2], 0.02 * tried.square().sum((1, 2))
        for tick in range(horizon):
            heading = heading + dt * tried[:, tick, 1]
            place = place + dt * tried[:, tick, :1] * torch.stack([heading.cos(), heading.sin()], 1)
            clearance = torch.linalg.vector_norm(place[:, None] - rocks, dim=2).amin(1)
            costs += torch.linalg.vector_norm(place - goal, dim=1) + 20 * functional.relu(0.4 - clearance)
        best = ((-costs).softmax(0)[:, None, None] * tried).sum(0)
        plan[:-1] = best[1:]
        return best[0]

    state = np.zeros(3, np.float32)
    for tick in itertools.count():
        goal = torch.tensor([5 * np.cos(tick / 50), 5 * np.sin(tick / 50)], dtype=torch.float32)
        speed, turn = control(torch.from_numpy(state), goal).tolist()
        state[2] += dt * turn
        state[:2] += dt * speed * np.array([np.cos(state[2]), np.sin(state[2])])
        yield torch.from_numpy(state)


def feature_dictionary(prepare: Prepare) -> Loop:
    """Trains a wide sparse autoencoder on a language model's stored activations, which keeps the GPU busy."""
    torch.manual_seed(4)
    torch.set_float32_matmul_precision("high")
    stored, batch, width, features = 65_536, 4096, 768, 12_288
    with torch.device("cuda"):
        activations, firings = torch.randn(stored, width), torch.zeros(features)
        encoder, decoder = nn.Linear(width, features), nn.Linear(features, width)
    parameters = [*encoder.parameters(), *decoder.parameters()]
    optimizer = torch.optim.Adam(parameters, lr=2e-4, capturable=prepare is not eagerly)

    @prepare
    def train(rows: Tensor) -> Any:
        x = activations[rows]
        codes = encoder(x).relu()
        loss: Any = functional.mse_loss(decoder(codes), x) + 1e-3 * codes.sum(1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        with torch.no_grad():
            decoder.weight.div_(torch.linalg.vector_norm(decoder.weight, dim=0).clamp(min=1))
            firings.add_((codes > 0).any(0))
        return loss.detach()

    starts = itertools.cycle(range(0, stored, batch))
    order = torch.randperm(stored).cuda()
    for step, start in enumerate(starts, 1):
        loss = train(order[start : start + batch])
        if step % 50 == 0:
            print(f"step {step}: loss {loss.item():.4f}, {int((firings == 0).sum())} dead features")
            firings.zero_()
        yield encoder.bias


PROGRAMS = {
    "molecule-server": Program(molecule_server, waits=True),
    "demand-forecaster": Program(demand_forecaster),
    "rover-controller": Program(rover_controller, waits=True),
    "feature-dictionary": Program(feature_dictionary),
}

if __name__ == "__main__":
    main(TORCH, PROGRAMS)
