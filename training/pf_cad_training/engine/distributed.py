"""Data-parallel training: one process, or as many as torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn

Value = TypeVar("Value")


@dataclass(frozen=True)
class ProcessGroup:
    """The processes that train together, as one of them sees it. By default it is alone."""

    device: torch.device
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # on this machine
    local_size: int = 1

    @property
    def is_leader(self) -> bool:
        """Whether this is the process that writes files and prints."""
        return self.rank == 0

    def broadcast(self, value: Value) -> Value:
        """The leader's value, in every process."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def average_gradients(self, parameters: list[Tensor]) -> None:
        """Replace each gradient by its mean over the processes. A missing one counts as zero.

        This is one all-reduce. Its fixed order, unlike DDP's buckets, makes resuming exact.
        """
        gradients = []
        for parameter in parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
            gradients.append(parameter.grad)
        if self.size > 1:
            flat = nn.utils.parameters_to_vector(gradients)
            distributed.all_reduce(flat)
            nn.utils.vector_to_parameters(flat / self.size, gradients)


def is_distributed() -> bool:
    """Whether torchrun started this process."""
    return "WORLD_SIZE" in os.environ


@contextmanager
def join_process_group(device: torch.device) -> Iterator[ProcessGroup]:
    """Join the processes that torchrun started, if any. On CUDA, each takes a card of its own."""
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
