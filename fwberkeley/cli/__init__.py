"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import contextlib
import gc
import logging
import os
import signal
import sys
from typing import NoReturn

import click

from fwberkeley import __version__
from fwberkeley.cli import converting, evaluating, parsing, review, setup, stock, training
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log

_COMMANDS = [
    setup.demo,
    converting.prepare,
    converting.mark,
    training.train_grammar,
    training.train,
    parsing.tag,
    parsing.parse,
    parsing.phrases,
    review.review,
    evaluating.evaluate,
    training.experiment,
    converting.draw,
    converting.export_grammar,
    stock.stock,
    setup.doctor,
]


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="fwberkeley")
def cli() -> None:
    """Chinese constituency parsing with function-word phrases and the Berkeley Parser."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up each time: a progress bar replaces it


class _Terminated(BaseException):
    """Raised on SIGTERM, so that workers and temporary files are cleared away as after Ctrl-C."""


def _run_command() -> NoReturn:
    """Run the command and exit. After Ctrl-C or SIGTERM, raise that, even if a library has made another error of it."""
    stops: list[type[BaseException]] = []

    def stop(number: int, frame: object) -> NoReturn:
        stops.append(KeyboardInterrupt if number == signal.SIGINT else _Terminated)
        raise stops[-1]

    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a shell's background job
        signal.signal(signal.SIGINT, stop)
    try:
        sys.exit(cli(prog_name="fwberkeley", standalone_mode=False))
    except Exception:
        if stops:
            raise stops[0] from None
        raise


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", line_buffering=True)  # type: ignore[union-attr]
    sys.stderr.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our own threads already fill the cores
    # We report a lost cluster ourselves, where Dask would log tracebacks.
    os.environ.setdefault("DASK_LOGGING", str(dict.fromkeys(["distributed", "distributed.client"], "critical")))
    # Loading Numba makes many objects and no garbage. Looking for some, as it loads and again at the exit, would take
    # a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        _run_command()
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        message, status = "Interrupted.", 130
    except _Terminated:
        message, status = "Terminated.", 143
    except MemoryError:
        message, status = "Error: There is not enough memory.", 1
    except FwberkeleyError as error:
        message, status = f"Error: {error}", 1
    except OSError as error:
        message, status = f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.", 1
    # Only now is the traceback gone, and with it the worker pool, which frees its semaphores as it goes.
    _stop(message, status)


def _stop(message: str, status: int) -> NoReturn:
    """Print the message and exit at once. A normal exit would wait for threads that are still inside Java."""
    print(message, file=sys.stderr, flush=True)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    os._exit(status)
