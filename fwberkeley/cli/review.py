"""The command `review`."""

from pathlib import Path
from typing import Any

import click

from fwberkeley.cli import options
from fwberkeley.input.formats import InputOptions


@click.command()
@options.model_and_input
@options.output("FOLDER", "Keeps the review. Its trees.mrg always holds the accepted trees.")
@click.option("--keep-trees", is_flag=True, help="Edit given trees by hand, with no parsing after a step.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, show_default=False, help="[default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page, besides printing its address.")
def review(model: str, sentences: tuple[str, ...], output: str, **rest: Any) -> None:
    """Correct trees on a page in the browser, with the parser's help.

    MODEL and INPUT are as for `parse`, and trees are shown as they are. With no INPUT, it goes on with the FOLDER.
    """
    from fwberkeley.review import server

    reading = options.take(InputOptions, rest, marks=None)
    server.review(model, sentences, Path(output), reading, **rest)
