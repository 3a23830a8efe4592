"""The benchmark of the review page, in Chromium. `benchmark.py` runs it."""

import random
import shutil
import subprocess
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import click
from measuring import OURS, SCRATCH, write_input
from playwright.sync_api import Page, sync_playwright

from fwberkeley.support.reading import read_lines

# The milliseconds from a key to the frame that shows its result.
_TIMED_KEY = """key => new Promise(resolve => {
    const start = performance.now();
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    const isBusy = () => document.body.ariaBusy === "true";
    const look = () => isBusy() ? requestAnimationFrame(look) : resolve(performance.now() - start);
    look();
})"""
_SENTENCES_TRIED = 40


@click.command()
@click.argument("text", type=click.Path(exists=True, path_type=Path))
@click.option("--sentences", "count", default=50_000)
def review(text: Path, count: int) -> None:
    """The review page with `zh`, on the lines of TEXT repeated: its first tree, and its steps."""
    source = write_input("review.txt", islice(cycle([line for _, line in read_lines(text)]), count))
    with sync_playwright() as playwright:
        page, started = (
            playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
            time.monotonic(),
        )
        command = [*OURS, "review", "zh", str(source), "-o", str(SCRATCH / "review"), "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                assert server.stdout
                page.goto(server.stdout.readline())
                page.wait_for_selector("#keys button")
                print(f"the first tree: {time.monotonic() - started:.1f} s")
                _time_steps(page, "while it reads and parses")
                page.wait_for_selector("#activity:empty", state="attached", timeout=0)
                print(f"all parsed: {time.monotonic() - started:.0f} s")
                _time_steps(page, "after that")
            finally:
                server.terminate()


def _time_steps(page: Page, when: str) -> None:
    """Require a random NP in each of some sentences, accept each, and turn the list's order."""
    generator, times = random.Random(1), dict[str, list[float]](correcting=[], accepting=[], sorting=[])
    for _ in range(_SENTENCES_TRIED):
        words = page.locator("#words span")
        words.nth(generator.randrange(words.count())).click()
        for key in (*["Shift+ArrowRight"] * generator.randint(1, 5), "p", "n", "p"):
            page.keyboard.press(key)
        for name, key in zip(times, ("Enter", "a", "o")):
            times[name].append(page.evaluate(_TIMED_KEY, key))
    for name, own in times.items():
        print(f"{name}, {when}: median {median(own):.0f} ms, nine in ten under {quantiles(own, n=10)[-1]:.0f} ms")
