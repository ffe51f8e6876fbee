"""PyTorch's modules and loader."""

import time

import torch
from scripted import act


class Block(torch.nn.Module):
    def forward(self, x):
        act(b"gemm=3000 relu=1000")
        return x * 2


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(Block() for _ in range(4))
        self.head = Block()

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return self.head(x)


class Slow(torch.utils.data.Dataset):
    def __len__(self):
        return 150

    def __getitem__(self, index):
        act(b"host:3000000")
        time.sleep(0.003)
        return torch.ones(4)


net = Net()
for batch in torch.utils.data.DataLoader(Slow()):
    act(b"upload")
    net(batch)
    act(b"wait")
