"""The table of commands, and the short ones. Each imports what it needs, so that `--help` is quick."""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import underpaint
from underpaint.cli import (
    bar,
    bench,
    capacity,
    hide,
    inspect,
    keys,
    options,
    reports,
    reveal,
    terminal,
    train,
)
from underpaint.cli.options import option
from underpaint.errors import BadInputError, DoesNotFitError, UnderpaintError
from underpaint.methods.options import services
from underpaint.progress import listening
from underpaint.support.files import OUT_OF_MEMORY

app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})


@app.callback(invoke_without_command=True, epilog=hide.EPILOG)
def _top(
    context: typer.Context, version: Annotated[bool, option("--version", help="Print it.")] = False
) -> None:
    """Hide a text, a file or a picture inside a picture, and get it back.

    Exit status: 0 done, 1 nothing found, 2 bad call or input, 3 the secret does not fit.
    """
    if version:
        from importlib import metadata

        terminal.say(f"underpaint {metadata.version('underpaint')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help(), file=sys.stderr)
        raise typer.Exit(BadInputError.exit_status)


app.command(epilog=hide.EPILOG)(hide.hide)
app.command(epilog=reveal.EPILOG)(reveal.reveal)
app.command(epilog=capacity.EPILOG)(capacity.capacity)
app.command(epilog=keys.KEYGEN_EPILOG)(keys.keygen)
app.command(epilog=keys.ADDRESS_EPILOG)(keys.address)


@app.command(epilog="Example: underpaint degrade out.jpg --channel resize:0.5+jpeg:80 -o shared.jpg")
def degrade(
    picture: Annotated[str, typer.Argument(help="A picture file, or - for standard input.")],
    channel: Annotated[
        str,
        option(
            "--channel",
            metavar="CHANNEL",
            help="Steps joined by +, or a service.",
            autocompletion=services,
        ),
    ],
    output: Annotated[
        str, option("-o", "--output", metavar="OUT", help="The picture to write, or - for a pipe.")
    ],
    seed: Annotated[int, option("--seed", help="For the noise channels. Default: 0.")] = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Do to a picture what sharing it would."""
    from underpaint.pictures import format_named

    path = terminal.check_output(output, force, as_json)
    image = underpaint.degrade(terminal.picture(picture), channel, output=path, seed=seed, force=force)
    if path is None:
        terminal.write_bytes(format_named("png").encode(image))
    if as_json:
        terminal.print_json({"output": path, "channel": channel, "size": image.size})
    else:
        terminal.tell(f"Wrote {path or 'standard output'}, {image.width}x{image.height}.")


app.command(epilog=inspect.EPILOG)(inspect.inspect)
app.command(epilog=bench.EPILOG)(bench.bench)
app.command(epilog=train.EPILOG)(train.train)


@app.command(epilog="Example: underpaint demo -o demo")
def demo(
    output: Annotated[
        Path | None, option("-o", "--output", metavar="FOLDER", help="Default: a new one.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Hide, share and reveal on a bundled photo, and save a sheet."""
    result = underpaint.demo(output, force=force)
    if as_json:
        terminal.print_json(asdict(result))
    else:
        for line in (*result.lines, f"See {result.sheet}"):
            terminal.say(line)


@app.command(epilog="Example: underpaint ui --port 8080")
def ui(
    port: Annotated[int, option("--port", metavar="N", help="Default: any free one.")] = 0,
    no_browser: Annotated[bool, option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Hide, reveal and inspect on a page in your browser."""
    import threading
    import webbrowser

    from underpaint.web import server

    listener = server.listen(port)
    terminal.say(server.address_of(listener))
    terminal.tell("Only this computer can open that page. Press Ctrl-C to stop.")
    if not no_browser:  # aside, since opening some browsers returns only when they close
        threading.Thread(target=webbrowser.open, args=[server.address_of(listener)], daemon=True).start()
    server.serve(listener)


def run(arguments: list[str]) -> int:
    """Every expected failure becomes one line and an exit status."""
    try:
        with listening(bar.draw):
            return typer.main.get_command(app).main(arguments, "underpaint", standalone_mode=False) or 0
    except UnderpaintError as error:
        failure = error
    except typer.TyperException as error:
        failure = BadInputError(f"{error.format_message()} See --help.")
    except OSError as error:  # such as help that cannot be printed
        terminal.abandon(sys.stdout)
        failure = BadInputError(str(error))
    except MemoryError:
        failure = BadInputError(OUT_OF_MEMORY)
    finally:
        bar.erase()
    terminal.tell(f"underpaint: {failure}")
    if "--json" in arguments:
        room = failure.capacity if isinstance(failure, DoesNotFitError) else None
        with suppress(BadInputError):  # standard output may be what failed
            terminal.print_json(
                reports.failure_fields(str(failure), failure.exit_status, room, failure.remedies)
            )
    return failure.exit_status
