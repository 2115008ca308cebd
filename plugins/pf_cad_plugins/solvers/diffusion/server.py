"""A process that owns one card, and denoises the plans of all a batch's workers together.

Workers reach it by a local socket or pipe, which takes only processes that share the batch's key.
"""

import multiprocessing
import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import torch

from pf_cad.model import PieceKind
from pf_cad_plugins.solvers.diffusion.batching import Denoised, Request, denoise
from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_plugins.solvers.diffusion.device import CPU, ServerError
from pf_cad_plugins.solvers.diffusion.weights import kept_network

ADDRESSES = "PFCAD_MODEL_SERVERS"  # the variable that lists them for the workers, a line each
MOST_WAITING = 256  # connections

Weights = tuple[Path, PieceKind]


class Served(NamedTuple):
    """A denoiser in a server, as a worker sees it."""

    address: str
    weights: Weights
    config: NetworkConfig

    @classmethod
    def find(cls, path: Path, kind: PieceKind) -> "Served | None":
        """The denoiser with these weights, if this is a worker of a batch that has servers."""
        if not (addresses := os.environ.get(ADDRESSES, "").splitlines()):
            return None
        config = kept_network(path, kind, CPU).config
        return cls(addresses[os.getpid() % len(addresses)], (path, kind), config)

    def denoise(self, request: Request) -> list[Denoised]:
        """The samples of one plan. Raises ServerError if the server or its card has failed."""
        try:
            with Client(self.address, authkey=multiprocessing.current_process().authkey) as link:
                link.send((self.weights, request))
                answer = link.recv()
        except (OSError, EOFError) as error:
            raise ServerError("the model's server has stopped") from error
        if isinstance(answer, str):
            raise ServerError(answer)
        return answer


@contextmanager
def serving(devices: list[str]) -> Iterator[Mapping[str, str]]:
    """Run a server on each device, and give the environment in which workers use them."""
    context, links = multiprocessing.get_context("spawn"), []
    with ExitStack() as stack:
        for device in devices:
            link, its_end = context.Pipe()
            process = context.Process(target=_serve, args=(device, its_end), daemon=True)
            process.start()
            its_end.close()
            stack.callback(process.join)
            links.append(stack.enter_context(link))
        yield {ADDRESSES: "\n".join(link.recv() for link in links)}


def _serve(device: str, parent: Connection) -> None:
    """Answer requests until the parent closes its link, or dies."""
    waiting = SimpleQueue[tuple[Connection, Weights, Request]]()
    key = multiprocessing.current_process().authkey

    def take_requests() -> None:
        while True:
            with suppress(OSError, EOFError, multiprocessing.AuthenticationError):  # a worker died
                link = listener.accept()
                weights, request = link.recv()
                waiting.put((link, weights, request))

    def answer_requests() -> None:
        while True:  # each batch is all that came in during the last
            _answer([waiting.get(), *(waiting.get() for _ in range(waiting.qsize()))], device)

    with Listener(backlog=MOST_WAITING, authkey=key) as listener:
        for work in (take_requests, answer_requests):
            threading.Thread(target=work, daemon=True).start()
        with suppress(KeyboardInterrupt):
            parent.send(listener.address)
            parent.poll(None)


def _answer(asked: list[tuple[Connection, Weights, Request]], device: str) -> None:
    by_weights = defaultdict(list)
    for link, weights, request in asked:
        by_weights[weights].append((link, request))
    for weights, pairs in by_weights.items():
        answers: list[list[Denoised]] | list[str]
        try:
            network = kept_network(*weights, torch.device(device))
            answers = denoise(network, [request for _, request in pairs])
        except Exception as error:  # each worker reports it, or falls back to the CPU
            answers = [str(error)] * len(pairs)
        for (link, _), answer in zip(pairs, answers, strict=True):
            with suppress(OSError), link:
                link.send(answer)
