"""Open a review folder, and serve its page until the user stops the command."""

import logging
import secrets
import threading
import time
import webbrowser
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path

import waitress

from fwberkeley.input.formats import InputOptions
from fwberkeley.models.stored_model import StoredModel, model_path
from fwberkeley.review import folder as folders
from fwberkeley.review.annotation import State
from fwberkeley.review.app import LOOPBACK, make_app
from fwberkeley.review.learning import latest_model
from fwberkeley.review.open_review import OpenReview
from fwberkeley.review.reparsing import Reparser
from fwberkeley.review.sources import Source, open_sources
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.workers.threads import one_blas_thread
from fwberkeley.writing.files import check_output

_IDLE_SECONDS = 0.2


def review(
    model: str,
    inputs: Sequence[str],
    folder: Path,
    options: InputOptions,
    *,
    dictionary: Sequence[Path],
    as_typed: bool,
    keep_trees: bool,
    port: int,
    browser: bool,
) -> None:
    """Add the inputs to the folder, print the page's address, and serve the page until Ctrl-C."""
    base, base_path = StoredModel.open(model), model_path(model).resolve()
    if folder.resolve() in base_path.parents:
        raise FwberkeleyError(
            f"Give the model that {model} went on from, such as zh. The review then uses what it learnt."
        )
    check_output(folder, [*inputs, *dictionary, base_path], folder=True)
    is_new = not folders.is_review(folder)
    if not is_new:
        earlier_dictionary, was_as_typed = folders.earlier_options(folder)
        dictionary, as_typed = dictionary or earlier_dictionary, as_typed or was_as_typed
    if lost := [each for each in dictionary if not each.exists()]:
        raise FwberkeleyError(f"This review's dictionary, {lost[0]}, is gone. Give another with --dictionary.")
    open_parser = partial(Reparser, dictionary=dictionary, as_typed=as_typed)
    parser = open_parser(latest_model(base, folder))
    sources = _with_text(open_sources(inputs, options, parser.profile, base.split_sentences, keeps_trees=keep_trees))
    if is_new and not sources:
        problem = "The input has no text" if inputs else f"There is no review in {folder} yet"
        raise FwberkeleyError(f"{problem}. Give a file of text or of trees after the model.")
    with folders.opened(folder, dictionary, as_typed=as_typed) as store, scratch_folder() as scratch, one_blas_thread():
        open_review = OpenReview(store, folder, scratch, (base_path, base), parser, open_parser)
        open_review.add(sources)
        if not any(store.counts().values()):
            raise FwberkeleyError(f"The review in {folder} has no sentences yet. Give its input again.")
        parser.load()
        with closing(open_review), suppress(KeyboardInterrupt):
            _start_server(open_review, port, browser)
            _work_until_stopped(open_review)
        folders.export(store, folder)  # in case the last one failed
        log.info("Stopped. %s holds the %d accepted trees.", folder / folders.TREES, store.counts()[State.ACCEPTED])


def _with_text(sources: list[Source]) -> list[Source]:
    firsts = [(source, next(source.sentences, None)) for source in sources]
    return [source._replace(sentences=chain([first], source.sentences)) for source, first in firsts if first]


def _start_server(open_review: OpenReview, port: int, opens_browser: bool) -> None:
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request waits
    try:
        server = waitress.create_server(make_app(open_review, token, ticket), host=LOOPBACK, port=port)
    except OSError as error:
        raise FwberkeleyError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
    threading.Thread(target=server.run, daemon=True).start()
    address = f"http://{LOOPBACK}:{server.effective_port}"
    log.info("The page is at this address. Ctrl-C stops it, and loses nothing.")
    print(f"{address}/{token}/", flush=True)
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=[f"{address}/{ticket}"], daemon=True).start()


def _work_until_stopped(open_review: OpenReview) -> None:
    """Do the background work on another thread, where Ctrl-C cannot strike between taking a lock and freeing it."""
    stop = threading.Event()

    def work() -> None:
        while not stop.is_set():
            with open_review.locked():
                was_busy = open_review.work()
            stop.wait(0 if was_busy else _IDLE_SECONDS)

    with ThreadPoolExecutor(1) as executor:
        try:
            working = executor.submit(work)
            while not working.done():
                time.sleep(_IDLE_SECONDS)
            working.result()
        finally:
            stop.set()
