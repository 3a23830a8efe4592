"""`load`, `parse`, `phrases` and `tag`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fwberkeley.function_phrases.find import KINDS, Kind
from fwberkeley.grammar.options import Engine, ParserModes, Score
from fwberkeley.input.formats import Format, InputOptions
from fwberkeley.input.inputs import Sentences
from fwberkeley.input.marks import GivenMark
from fwberkeley.models.manifest import Manifest
from fwberkeley.models.pipeline import run, unformatted
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.models.stored_model import StoredModel, is_model, model_path
from fwberkeley.models.tasks import ParseTask, PhraseTask, TagTask
from fwberkeley.output.lines import MarkFormatter
from fwberkeley.output.records import FunctionPhrase, gold_trees, phrases_of, wanted_phrases
from fwberkeley.segmenting.terms import Terms
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import PathLike
from fwberkeley.treebank.loading import Trees
from fwberkeley.workers.machine import Machines

if TYPE_CHECKING:
    from fwberkeley.api.parsed_tree import ParsedTree


def load(path: PathLike) -> "Model":
    """Open a model folder, a `.gr` or the ready model, "zh", to parse with many times.

    Example:
        >>> model = fwberkeley.load("zh")
        >>> model.parse(["他来了。"])[0].leaves()
        ['他', '来', '了', '。']
    """
    return Model(path)


def parse(
    model: "Model | PathLike",
    sentences: Sentences,
    *,
    format: Format | str | None = None,
    ignore_tags: bool = False,
    as_typed: bool = False,
    join_lines: bool | None = None,
    one_tree_per_line: bool = False,
    column: str | int | None = None,
    id_column: str | int | None = None,
    dictionary: Terms | None = None,
    method: Method | str | None = None,
    boundaries: Boundaries | str | None = None,
    marks: Iterable[Iterable[GivenMark]] | Mapping[Any, Iterable[GivenMark]] | None = None,
    engine: Engine | str | None = None,
    max_words: int = Request.max_words,
    jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
    kbest: int = ParserModes.kbest,
    scores: Score | str | Iterable[Score | str] = (),
    product: PathLike | Iterable[PathLike] = (),
    viterbi: bool = False,
    accurate: bool = False,
    variational: bool = False,
    chinese: bool = False,
    binarize: bool = False,
    substates: bool = False,
    function_labels: bool = False,
) -> list["ParsedTree"]:
    """Parse the sentences, and return a tree for each, in order. A blank line gives a root without children.

    Args:
        model: From `load`, or anything that it opens.
        sentences: A file, a folder or a list of `Path`s; a data frame; or a list of lines, of word lists, of
            (word, tag) lists, or of `nltk.Tree`s. A dictionary of such items gives each its id.
        format: Of a file or of lines. By default it is told from them.
        ignore_tags: Parse the words alone, whatever tags they come with.
        as_typed: Do not respell words in the script and punctuation of a model folder's training data.
        join_lines: Whether to read unsegmented text by paragraph. By default, only if it is plainly hard-wrapped.
        one_tree_per_line: Neither split a line or a cell into sentences, nor join it to the next.
        column: The text's column in a data frame, a list of dictionaries, or a CSV, TSV or JSON Lines file.
        id_column: The column with each row's id.
        dictionary: Terms to keep whole: a file in jieba's format, a list of its lines, or `{term: tag}`.
        method: By default the model's best on dev data. The options from `kbest` on imply the baseline.
        boundaries: "marks" obeys the marks in the text, such as `<NP>...</NP>`. The others imply the splice.
        marks: The same as offsets: for each item of `sentences`, a list of `(start, end, name)`, with a name such as
            "NP" or "!NP". They count the characters of a string, or the words of a list.
        engine: By default the jar for the baseline and the splice. The guided method has only the fast engine.
        max_words: Longer sentences are parsed in parts. The stock parser gives them a flat tree.
        jobs: The cores to use, by default all.
        scheduler: The address of a Dask cluster to work on instead.
        encoding: Of a file. By default it is detected.
        skip_malformed: Give a malformed sentence an empty tree, and go on.
        kbest: How many trees to find. All but the best are its `alternatives`.
        scores: What to put into each tree's `scores`.
        product: Further grammars to multiply in.
        viterbi: The best derivation instead of the max-rule tree.
        accurate: Prune less.
        variational: Variational rule scores instead of max-rule.
        chinese: Berkeley's rules for unknown numbers, dates and names.
        binarize: Keep the @ nodes of binarisation.
        substates: Show substates. This needs `viterbi` and `binarize`.
        function_labels: Keep the function labels that the grammar was trained with.

    Example:
        >>> (tree,) = fwberkeley.parse("model", ["他/PN 来/VV 了/AS 。/PU"], method="baseline")
        >>> print(tree)
        (ROOT (IP (NP (PN 他)) (VP (VV 来) (AS 了)) (PU 。)))
    """
    from fwberkeley.api.parsed_tree import ParsedTree  # only this needs nltk, which takes a second to import

    if marks is not None and boundaries:
        raise FwberkeleyError("Give either marks= or boundaries=.")
    modes = ParserModes(
        kbest=kbest,
        viterbi=viterbi,
        accurate=accurate,
        variational=variational,
        chinese=chinese,
        binarize=binarize,
        substates=substates,
        function_labels=function_labels,
        scores=tuple(map(Score.named, _one_or_several(scores))),
    )
    request = Request(
        method=Method.named(method) if method else None,
        boundaries=Boundaries.named(boundaries) if boundaries else None if marks is None else Boundaries.MARKS,
        modes=modes,
        product=tuple(map(Path, _one_or_several(product))),
        max_words=max_words,
        engine=Engine.named(engine) if engine else None,
        as_typed=as_typed,
    )
    format = Format.named(format) if format else None
    options = InputOptions(
        format, ignore_tags, encoding, skip_malformed, join_lines, one_tree_per_line, column, id_column, marks
    )
    task = ParseTask(_stored(model), request, dictionary)
    # After Ctrl-C, a notebook keeps the traceback, and with it the workers unless they are closed.
    with closing(run(task, sentences, options, Machines(jobs, scheduler), unformatted)) as results:
        return [ParsedTree.of(result, modes.scores) for result in results]


def phrases(
    model: "Model | PathLike | Trees",
    sentences: Sentences | None = None,
    *,
    phrases: str | Iterable[Kind | str] = KINDS,
    match: str | None = None,
    format: Format | str | None = None,
    ignore_tags: bool = False,
    as_typed: bool = False,
    join_lines: bool | None = None,
    one_tree_per_line: bool = False,
    column: str | int | None = None,
    id_column: str | int | None = None,
    dictionary: Terms | None = None,
    method: Method | str | None = None,
    engine: Engine | str | None = None,
    max_words: int = Request.max_words,
    jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> list[FunctionPhrase]:
    """List every prepositional phrase, coordination and 的 phrase, nested ones too, or what matches a pattern.

    Args:
        model: As for `parse`. With gold trees in its place, and no `sentences`, their own phrases are listed.
        phrases: The kinds to list.
        match: A label such as "NP", or a TGrep pattern such as "VP < BA". Its nodes are listed instead.
        engine: By default the fast one, as the jar gives no confidence.

    The other arguments are as for `parse`.

    Example:
        >>> [(each.kind, each.text, each.start, each.end) for each in fwberkeley.phrases("zh", ["他在家看我的书。"])]
        [('pp', '在家', 1, 3), ('de', '我的', 4, 6)]
    """
    wanted = wanted_phrases(phrases, match)
    request = Request(
        method=Method.named(method) if method else None,
        max_words=max_words,
        engine=Engine.named(engine) if engine else None,
        as_typed=as_typed,
    )
    format = Format.named(format) if format else None
    options = InputOptions(
        format, ignore_tags, encoding, skip_malformed, join_lines, one_tree_per_line, column, id_column
    )
    list_phrases, machines = partial(phrases_of, wanted=wanted), Machines(jobs, scheduler)
    if sentences is not None:
        task = PhraseTask(_stored(model), request, dictionary)
        return list(chain(*run(task, sentences, options, machines, list_phrases)))
    if isinstance(model, Model) or (isinstance(model, str | os.PathLike) and is_model(model)):
        raise FwberkeleyError("Give a model and sentences, or else a file or a list of gold trees.")
    trees: Any = model
    if not isinstance(model, str | os.PathLike):
        trees = [model] if hasattr(model, "label") else list(model)
        if trees and all(hasattr(tree, "phrases") and tree._knows_its_words() for tree in trees):
            return [phrase for tree in trees for phrase in tree._phrases(wanted)]
    gold = gold_trees(trees, options, wanted, asks_to_parse=request != Request() or dictionary is not None)
    return list(chain(*map(list_phrases, gold)))


def tag(
    model: "Model | PathLike",
    sentences: Sentences,
    *,
    format: Format | str | None = None,
    ignore_tags: bool = False,
    as_typed: bool = False,
    join_lines: bool | None = None,
    one_tree_per_line: bool = False,
    column: str | int | None = None,
    id_column: str | int | None = None,
    dictionary: Terms | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> list[str]:
    """Return each sentence as `word/TAG`, with the paper's marks around its outermost phrases.

    The arguments are as for `parse`.

    Example:
        >>> fwberkeley.tag("model", ["这/PN 是/VC 我/PN 的/DEG 书/NN"])
        ['这/PN 是/VC <DE> 我/PN 的/DEG </DE> 书/NN']
    """
    format = Format.named(format) if format else None
    options = InputOptions(
        format, ignore_tags, encoding, skip_malformed, join_lines, one_tree_per_line, column, id_column
    )
    task = TagTask(_stored(model), as_typed, dictionary)
    return list(chain(*run(task, sentences, options, Machines(jobs, scheduler), MarkFormatter())))


class Model:
    """A model folder or a plain grammar. It reads each file once, when it first needs it, and threads may share it.

    Its `parse`, `phrases` and `tag` are the functions of those names.

    Example:
        >>> fwberkeley.Model("model").tag(["在/P 家/NN 看/VV 书/NN"])
        ['<PP> 在/P 家/NN </PP> 看/VV 书/NN']
    """

    parse = parse
    phrases = phrases
    tag = tag

    def __init__(self, path: PathLike) -> None:
        self.path = model_path(path).absolute()
        self._stored = StoredModel.open(path)

    @property
    def manifest(self) -> Manifest | None:
        """How the model was trained. A plain grammar has none."""
        return self._stored.manifest

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the path, so that another process opens the files again."""
        return type(self), (self.path,)


def _stored(model: object) -> StoredModel:
    if isinstance(model, Model):
        return model._stored
    if not isinstance(model, str | os.PathLike):
        raise FwberkeleyError("The model comes first: 'zh', a path, or what `load` returns.")
    return StoredModel.open(model)


def _one_or_several(items: Any) -> tuple[Any, ...]:
    return (items,) if isinstance(items, str | os.PathLike) else tuple(items)
