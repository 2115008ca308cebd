"""The processes that train together: one, or as many as torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed, nn

Value = TypeVar("Value")


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # on this machine
    local_size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def wait(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def from_leader(self, value: Value) -> Value:
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def average_gradients(self, network: nn.Module) -> None:
        """One message a step. Its fixed order, unlike DDP's buckets, makes resuming exact."""
        parameters = list(network.parameters())
        for parameter in parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        if self.size > 1:
            gradients = [p.grad for p in parameters if p.grad is not None]
            flat = nn.utils.parameters_to_vector(gradients)
            distributed.all_reduce(flat)
            nn.utils.vector_to_parameters(flat / self.size, gradients)


def is_distributed() -> bool:
    return "WORLD_SIZE" in os.environ


@contextmanager
def join_process_group(device: torch.device) -> Iterator[ProcessGroup]:
    if not is_distributed():
        yield ProcessGroup(device)
        return
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
    rank, size, local_rank, local_size = (int(os.environ[name]) for name in names)
    if device.type == "cuda":
        device = torch.device("cuda", local_rank)
        torch.cuda.set_device(device)
    has_nccl = device.type == "cuda" and distributed.is_nccl_available()  # never on Windows
    distributed.init_process_group("nccl" if has_nccl else "gloo")
    try:
        yield ProcessGroup(device, rank, size, local_rank, local_size)
    finally:
        distributed.destroy_process_group()
