"""The commands that training adds to pfcad. They import torch only when they run."""

from pf_cad.hooks import Command, hookimpl
from pf_cad_training.commands.evaluate import evaluate
from pf_cad_training.commands.fit_score import fit_score
from pf_cad_training.commands.train import train


@hookimpl
def pfcad_commands() -> list[Command]:
    commands = {"train": train, "evaluate": evaluate, "fit-score": fit_score}
    return [Command(name=name, api_version=1, command=each) for name, each in commands.items()]
