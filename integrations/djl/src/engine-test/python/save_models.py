"""Saves the TorchScript files that TorchScript.java trains. Each rank's have other initial values."""

import torch
from torch import nn

WIDTH = 4


class Centre(nn.Module):
    """Has a buffer that each batch replaces, constant ones that are not contiguous, and one that is None."""

    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.randn(WIDTH))
        self.register_buffer("mix", torch.randn(WIDTH, WIDTH).t())
        self.register_buffer("positions", torch.arange(WIDTH).expand(2, -1))
        self.register_buffer("absent", None)

    def forward(self, x):
        if self.training:
            self.centre = 0.9 * self.centre + 0.1 * x.detach().mean(0)
        return (x - self.centre) @ self.mix


class Network(nn.Module):
    """Normalises its inputs first, and shows that layer's running mean."""

    def __init__(self, *middle):
        super().__init__()
        self.norm = nn.BatchNorm1d(WIDTH)
        self.rest = nn.Sequential(nn.Linear(WIDTH, WIDTH), *middle, nn.BatchNorm1d(WIDTH))
        self.norm.running_mean.normal_()

    def forward(self, x):
        return self.rest(self.norm(x))

    @torch.jit.export
    def input_mean(self):
        return self.norm.running_mean


for rank in range(2):
    torch.manual_seed(rank)
    torch.jit.script(Network(Centre())).save(f"scripted-{rank}.pt")
    torch.jit.trace(Network(), torch.randn(8, WIDTH), check_trace=False).save(f"traced-{rank}.pt")
    torch.jit.script(nn.Linear(WIDTH, WIDTH)).save(f"plain-{rank}.pt")
