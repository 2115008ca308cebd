"""The command `pfcad evaluate`."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from pf_cad.commands import PATH
from pf_cad.errors import InputError
from pf_cad.files import check_output, sealed, write_atomically
from pf_cad.model import USUAL_TOLERANCE
from pf_cad_plugins.common.options import SCORE
from pf_cad_plugins.solvers.diffusion.config import STAGES
from pf_cad_training.commands.pictures import TILE_METHODS, Mapper, measure_photos, measure_tiles
from pf_cad_training.data.survey.choices import (
    BUILDINGS,
    LAYOUTS,
    NAMED_CONDITIONS,
    NUMBERINGS,
    RECORDS,
    USUAL_SPREAD,
)
from pf_cad_training.tasks.denoiser.config import PUZZLE_FAMILIES

CLUE_OPTIONS = ("layout", "spread", "numbered", "swings", "reveals", "door_numbers", "flat_names")


def _record_option(name: str, what: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, type=click.Choice(RECORDS), help=f"{what}  [default: none]")


@click.command()
@click.argument("plans", nargs=-1, type=PATH)
@click.option(
    "--count", type=click.IntRange(1), default=100, show_default=True, help="Most plans to use."
)
@click.option(
    "--family",
    type=click.Choice(["rooms", "storeys", *PUZZLE_FAMILIES, "tiles", "photos"]),
    help="What to generate; or for storeys, tiles and photos, what PLANS hold.  [default: rooms]",
)
@click.option(
    "--noise",
    type=click.IntRange(0, 2),
    default=0,
    help="The level of damage to generated fragments.",
)
@click.option(
    "--missing",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="The chance that a generated fragment is lost.",
)
@click.option(
    "--duplicated",
    type=click.FloatRange(0, 1),
    default=0.0,
    help="The chance that one comes twice.",
)
@click.option("--painted", is_flag=True, help="Give the fragments a made-up picture.")
@click.option(
    "--condition",
    type=click.Choice(NAMED_CONDITIONS),
    default="survey",
    show_default=True,
    help="How well the rooms were measured.",
)
@click.option(
    "--building",
    type=click.Choice(BUILDINGS),
    help="The kind of plan to generate.  [default: usual]",
)
@click.option(
    "--layout", type=click.Choice(LAYOUTS), help="How the rooms are laid out.  [default: scattered]"
)
@click.option(
    "--spread",
    type=click.FloatRange(1, 10),
    help=f"The factor by which --layout sketch pulls the rooms apart.  [default: {USUAL_SPREAD}]",
)
@click.option(
    "--numbered",
    type=click.Choice(NUMBERINGS),
    help="The order of the numbers in the rooms' names.  [default: none]",
)
@_record_option("--swings", "The doors' swings and hinges.")
@_record_option("--reveals", "The depths of the doors' reveals.")
@_record_option("--door-numbers", "The doors' numbers.")
@_record_option("--flat-names", "The flats in the rooms' names.")
@click.option(
    "--hints",
    type=click.Choice(["none", "joins", "suggested", "measured", "drags"]),
    default="none",
    help="Join every true pair of doors; twice answer the first question, or the first length; "
    "or drag the worst room to about its place, again and again.",
)
@click.option(
    "--tolerance", type=click.FloatRange(0.01, 2), default=USUAL_TOLERANCE, help="As for `arrange`."
)
@click.option(
    "--blunder",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="METRES",
    help="Make one length of each survey so much too long or short.",
)
@click.option("--tile", type=click.IntRange(2), metavar="PIXELS", help="For --family tiles.")
@click.option(
    "--method", type=click.Choice(TILE_METHODS), default="auto", help="For --family tiles."
)
@click.option(
    "--lost", type=click.IntRange(0), default=0, help="Pixels to cut from every edge of a tile."
)
@click.option(
    "--jpeg", type=click.IntRange(1, 100), metavar="QUALITY", help="Save the shuffled tiles so."
)
@click.option("--solver", help="[default: the one that suits]")
@click.option(
    "--weights", type=PATH, help="Weights from `pfcad train`.  [default: the shipped ones]"
)
@click.option("--score", type=PATH, help=SCORE.help)
@click.option(
    "--stop-after",
    type=click.Choice(STAGES),
    default="search",
    help="Measure one raw sample, or the best snapped one.",
)
@click.option(
    "--effort", type=click.FloatRange(0.1, 100), default=1.0, help="Multiply the solver's work."
)
@click.option("--jobs", type=click.IntRange(1), default=1, help="Worker processes.")
@click.option("--device", default="auto", show_default=True)
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="Seed for the noise and the solver."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures for programs to read.")
@click.option("--picture", type=PATH, help="Draw the first failures beside their truth, as PNG.")
def evaluate(
    plans: tuple[Path, ...],
    count: int,
    jobs: int,
    family: str | None,
    tile: int | None,
    method: str,
    lost: int,
    jpeg: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Take assembled PLANS apart, arrange them again, and measure the result.

    PLANS are JSON Lines files, finished drawings or folders. With none, plans are generated.
    """
    from tqdm import tqdm

    from pf_cad_training.engine.pools import worker_pool

    with worker_pool(jobs) as pool:

        def mapped(measure: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
            return list(tqdm(pool.map(measure, *columns), total=len(columns[0]), disable=None))

        if family == "tiles":
            wanted = {name: options[name] for name in ("seed", "effort", "weights")}
            wanted |= {"method": method, "lost": lost, "jpeg": jpeg}
            figures = measure_tiles(plans, count, mapped, tile, **wanted)
        elif family == "photos":
            figures = measure_photos(plans, count, mapped, options["weights"])
        else:
            figures = _measure_plans(plans, count, mapped, family, **options)
    if as_json:
        click.echo(json.dumps(figures))
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        click.echo(f"{name:{width}} {value}")


def _measure_plans(
    plans: tuple[Path, ...],
    count: int,
    mapped: Mapper,
    family: str | None,
    seed: int,
    painted: bool,
    condition: str,
    building: str | None,
    hints: str,
    blunder: float,
    picture: Path | None,
    **options: Any,
) -> dict[str, float]:
    """The figures of a solver on rooms or fragments: those in `plans`, or else generated ones."""
    from pf_cad_training.data.fragments.puzzles import named_puzzle
    from pf_cad_training.data.generator import generate_building
    from pf_cad_training.data.plans import load_plans
    from pf_cad_training.data.survey.clues import Clues
    from pf_cad_training.evaluation.dragging import evaluate_drags, summarise_drags
    from pf_cad_training.evaluation.failures import failure_picture
    from pf_cad_training.evaluation.fragments import evaluate_puzzle, summarise_puzzles
    from pf_cad_training.evaluation.plans import evaluate_job, summarise_plans

    if picture:
        check_output(picture, plans, force=False)
    damage = {name: options.pop(name) for name in ("noise", "missing", "duplicated")}
    seeds = [f"evaluation/{number}" for number in range(count)]
    if any(damage.values()) and (plans or family not in PUZZLE_FAMILIES):
        raise click.UsageError(
            "--noise, --missing and --duplicated damage only generated fragments"
        )
    clues = {name: value for name in CLUE_OPTIONS if (value := options.pop(name)) is not None}
    if "spread" in clues and clues.get("layout") != "sketch":
        raise click.UsageError("--spread is for --layout sketch")
    if building and (plans or family in PUZZLE_FAMILIES):
        raise click.UsageError("--building is for generated plans of rooms")
    if family == "storeys":
        settings = {"condition": condition, "clues": Clues.named(1, **clues)}
        return _measure_storeys(plans, seeds, mapped, settings, seed=seed, options=options)
    if plans:
        chosen = load_plans(plans, None)[:count]
    elif family in PUZZLE_FAMILIES:
        chosen = [named_puzzle(each, family, **damage) for each in seeds]
    else:
        chosen = [generate_building(each, building or "usual") for each in seeds]
    jobs: Sequence[Any] = chosen
    if are_rooms := chosen[0][0].kind == "room":
        homes = int(NAMED_CONDITIONS[condition].get("homes", 1))
        if len(chosen) < homes:
            raise click.UsageError(f"--condition {condition} needs at least {homes} plans")
        jobs = [(chosen[n:] + chosen[:n])[:homes] for n in range(len(chosen))]
        if hints == "drags" and (homes > 1 or blunder):
            raise click.UsageError("--hints drags is for one home at a time, with no blunder")
        measure: Callable[..., Any] = partial(evaluate_job, hints=hints, blunder=blunder)
        measure = evaluate_drags if hints == "drags" else measure
        measure = partial(measure, condition=condition, clues=Clues.named(1, **clues))
    elif clues:
        raise click.UsageError(f"--{min(clues).replace('_', '-')} is for rooms, not for fragments")
    else:
        reach = PUZZLE_FAMILIES.get(family or "", PUZZLE_FAMILIES["crosscut"])
        is_mural = family == "frescoes"
        measure = partial(evaluate_puzzle, reach=reach, pictures=painted, is_mural=is_mural)
    results = mapped(partial(measure, seed=seed, options=options), jobs, range(len(chosen)))
    if picture:
        write_atomically(picture, sealed(failure_picture(results)))
    if not are_rooms:
        return summarise_puzzles(results)
    return summarise_drags(results) if hints == "drags" else summarise_plans(results)


def _measure_storeys(
    plans: tuple[Path, ...],
    seeds: list[str],
    mapped: Mapper,
    survey: dict[str, Any],
    **solving: Any,
) -> dict[str, float]:
    """The figures of stacking: of the right floors in `plans`, or else of generated houses."""
    from pf_cad_training.data.generator import generate_house
    from pf_cad_training.evaluation.storeys import (
        evaluate_floors,
        evaluate_house,
        floor_pairs,
        summarise_stacks,
    )

    jobs: Sequence[Any] = (
        list(floor_pairs(plans))[: len(seeds)] if plans else list(map(generate_house, seeds))
    )
    if not jobs:
        raise InputError(
            f"{plans[0]}: has no floors that stand on each other; give `building` and `storey`"
        )
    measure: Callable[..., Any] = evaluate_floors if plans else partial(evaluate_house, **survey)
    return summarise_stacks(mapped(partial(measure, **solving), jobs, range(len(jobs))))
