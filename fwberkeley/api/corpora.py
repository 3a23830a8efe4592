"""The functions `prepare` and `mark`, which turn a corpus into training data."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fwberkeley.corpora.loading import load_corpus
from fwberkeley.corpora.prepared import PartCounts, is_as_prepared, part_files, write_prepared
from fwberkeley.corpora.splits import SPLIT_SEED
from fwberkeley.function_phrases.find import KINDS, Kind
from fwberkeley.function_phrases.mark import marked_treebank
from fwberkeley.function_phrases.untagged import FunctionWordTagger
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import PathLike
from fwberkeley.treebank.loading import TreeReader, Trees, name_of
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import check_output

if TYPE_CHECKING:
    import nltk


def prepare(
    source: PathLike,
    output: PathLike,
    *,
    split: str | None = None,
    seed: int = SPLIT_SEED,
    function_labels: bool = False,
    encoding: str | None = None,
    skip_malformed: bool = False,
    force: bool = False,
) -> PartCounts:
    """Write a corpus as `train.mrg`, `dev.mrg` and `test.mrg`, and return each part's counts.

    Args:
        source: A file, folder or zip of bracketed trees, OntoNotes' columns, JSON Lines from `parse`, Sinica
            or CoNLL-U; a CTB folder; or `"sinica"` or `"ud-gsd"`.
        output: The folder to write.
        split: A CTB split such as `"ctb5"`, ranges of CTB files, `"files"` or `"random"`. By default a
            folder's own split is kept.
        seed: The seed of a random split.
        function_labels: Keep labels such as NP-SBJ.
        encoding: The source's encoding. By default it is detected.
        skip_malformed: Leave malformed trees out, and list them.
        force: Replace files that `prepare` did not write.

    Example:
        >>> fwberkeley.prepare("sinica", "data")["test"]["trees"]
        1000
    """
    folder = check_output(output, folder=True)
    for file in filter(Path.exists, part_files(folder).values()):
        check_output(file, [source])
    with drafting(folder, folder=True) as draft:
        if not force and not is_as_prepared(folder):
            raise FwberkeleyError(
                f"{folder} holds trees that `prepare` did not write. Choose another folder, or give --force."
            )
        parts, about = load_corpus(source, split, seed, TreeReader(encoding, skip_malformed, function_labels))
        return write_prepared(draft.path, parts, about)


def mark(
    trees: Trees,
    *,
    phrases: str | Iterable[Kind | str] = KINDS,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> list["nltk.Tree"]:
    """Return the phrase-marked treebank: each tree with placeholders, then the subtrees that were cut out of it.

    Args:
        trees: A file or folder, or a list of `nltk.Tree`s or bracketed strings.
        phrases: The kinds of phrase to cut out.
        encoding: A file's encoding. By default it is detected.
        skip_malformed: Leave malformed trees out, and list them.

    Example:
        >>> marked, subtree = fwberkeley.mark(["(IP (PP (P 在) (NN 家)) (VV 睡))"])
        >>> marked.leaves(), subtree.leaves()
        (['_PP_', '睡'], ['<PP>', '在', '家', '</PP>'])
    """
    from fwberkeley.api.tree import Tree  # which imports nltk

    kinds = Kind.several(phrases, "--phrases")
    tagged = map(FunctionWordTagger(name_of(trees)), TreeReader(encoding, skip_malformed).stream(trees))
    return [tree.to_nltk(Tree) for tree in marked_treebank(tagged, kinds)]
