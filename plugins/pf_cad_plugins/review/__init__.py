"""`pfcad review`: correct a plan by hand, in a browser.

server    the local web server, and its guards
api       what the page may ask of a session
frame     the coordinates in which the page draws
page      a plan as the page draws it
asking    the solver's questions, with each answer as a ghost
static/   the page itself, which only draws and sends gestures
"""

import click

from pf_cad.commands import EXIT_CODES, Job, Settings, arranging_command, print_and_exit
from pf_cad.hooks import Command, hookimpl


@arranging_command
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="[default: any that is free]"
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def review(job: Job, settings: Settings, port: int, no_browser: bool) -> None:
    """Arrange INPUTS, and correct the plan by hand in your browser."""
    from pf_cad.correcting import Session
    from pf_cad_plugins.review.server import Server, listening_on

    with listening_on(port) as listener, Session(job, settings) as session:
        server = Server(session, listener)
        click.echo(server.address)
        click.echo("Press Ctrl-C to stop. Corrections are kept, even if you have not saved them.")
        server.run(opens_browser=not no_browser)
    if session.outcome and not session.has_unsaved_work:
        print_and_exit(session.outcome, settings.alternatives)
    click.echo(f"{job.output}: the plan was not saved; run the same command to go on")
    raise SystemExit(EXIT_CODES["review"])


@hookimpl
def pfcad_commands() -> list[Command]:
    """The command `review`."""
    return [Command(name="review", api_version=1, command=review)]
