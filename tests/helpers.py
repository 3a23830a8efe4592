"""Trees, files and processes that several test modules use."""

import gzip
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from fwberkeley.corpora.source import SAMPLE
from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.jar.java import find_java
from fwberkeley.input.inputs import read_input
from fwberkeley.input.raw_text import RawText
from fwberkeley.segmenting.splitting import split_sentences
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.tree import Bracket, SpanTree

SAMPLE_TREES = load_trees(SAMPLE)
CLEAN = [
    "(ROOT (IP (NP (NN 學校)) (VP (PP (P 在) (LCP (NP (NN 假期)) (LC 中))) (VP (VV 修理) (NP (NN 操場)))) (PU 。)))",
    "(ROOT (IP (NP (CP (IP (NP (PN 她)) (VP (VV 寫))) (DEC 的)) (NP (NN 信))) (VP (VA 長)) (PU 。)))",
    "(ROOT (IP (NP (NN 哥哥) (CC 和) (NN 妹妹)) (VP (VV 借) (NP (DNP (NP (PN 我)) (DEG 的)) (NP (NN 書)))) (PU 。)))",
    "(ROOT (FRAG (PU <) (NN 完) (PU >)))",
]
COMMAND = [sys.executable, "-m", "fwberkeley"]
QUICK_FLAGS = ["-splitMaxIt", "8", "-mergeMaxIt", "4", "-smoothMaxIt", "3"]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def write_trees(path, trees):
    return write(path, "".join(f"{tree}\n" for tree in trees))


def unzipped(path):
    return gzip.decompress(path.read_bytes())


def one_line(nltk_tree):
    return nltk_tree.pformat(margin=10**6)


def words_of(text):
    return " ".join(parse_tree(text).words)


def by_unit(text):
    return ([unit.text for unit in units] for units in split_sentences(text))


def segmented(entries, segment=by_unit):
    """Return the sentences of the entries, with raw text cut by a stand-in for the segmenter."""
    groups = (each.sentences(segment(each.text)) if isinstance(each, RawText) else [each] for each in entries)
    return [sentence for group in groups for sentence in group]


def read_sentences(given, options, model, segment=by_unit):
    return segmented(read_input(given, options, model), segment)


def cli(*arguments, stdin="", env=None, **options):
    command = [*COMMAND, *map(str, arguments)]
    env = os.environ | (env or {})
    options["input" if isinstance(stdin, str) else "stdin"] = stdin
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=env, **options)


def start(*arguments, env=None):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], encoding="utf-8", env=os.environ | (env or {}), **pipes)


def refusal(result):
    """The message of a command that failed as it should: non-zero, and with no traceback."""
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    return result.stderr


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


@contextmanager
def dask_cluster(*worker_options):
    """Yield the address of a cluster on this machine, and its processes: the scheduler, and then two workers."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["scheduler", "--port", port],
        *[["worker", address, "--nthreads", "1", "--no-nanny", *worker_options]] * 2,
    ]
    members = [subprocess.Popen([*dask, *command, *local], stderr=subprocess.DEVNULL) for command in commands]
    try:
        yield address, members
    finally:
        for member in members:
            member.kill()
            member.wait()


def stock(main_class, *arguments, stdin=""):
    """Run the unmodified jar in a process of its own."""
    java = [find_java().executable, "-Dfile.encoding=UTF-8", "-XX:TieredStopAtLevel=1", "-cp", ensure_jar()]
    command = [*java, f"edu.berkeley.nlp.PCFGLA.{main_class}", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=True).stdout


def stock_train(trees, output, *flags):
    stock("GrammarTrainer", "-path", trees, "-out", output, "-treebank", "SINGLEFILE", *flags)
    return output


def random_tree(random, length):
    """Dense in function-word phrases, unary chains, and words that look like our own markup."""
    words = random.choices(["甲", "乙", "_PP_", "<PP>", "</CC>", "𠮷", "-LRB-", "ROOT"], k=length)
    tags = random.choices(["P", "CC", "DEG", "DEC", "NN", "PU"], k=length)
    brackets = []

    def grow(start, end):
        for label in random.sample(["PP", "DNP", "CP", "NP"], random.choice([0, 1, 1, 2])):
            brackets.append(Bracket(start, end, label))
        if end - start > 1:
            cuts = sorted(random.sample(range(start + 1, end), min(end - start - 1, random.randint(1, 3))))
            for left, right in zip([start, *cuts], [*cuts, end]):
                grow(left, right)

    grow(0, length)
    return normalise(SpanTree.build(words, tags, brackets))
