"""Score predictions against gold trees, from Python."""

from collections.abc import Iterable
from pathlib import Path

from fwberkeley.function_phrases.find import KINDS, Kind
from fwberkeley.scoring.brackets import Punctuation
from fwberkeley.scoring.errors import error_files
from fwberkeley.scoring.evaluation import BoundaryEvaluation, Evaluation
from fwberkeley.scoring.gold import Gold, Prediction
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import PathLike
from fwberkeley.treebank.loading import Trees
from fwberkeley.writing.drafts import drafting
from fwberkeley.writing.files import check_output, fill


def evaluate(
    gold: Trees,
    predicted: Trees,
    other: Trees | None = None,
    *more: Trees,
    punctuation: Punctuation | str = Punctuation.IGNORE,
    characters: bool = False,
    phrases: str | Iterable[Kind | str] | None = None,
    errors: bool = False,
    output: PathLike | None = None,
    encoding: str | None = None,
) -> Evaluation | BoundaryEvaluation:
    """Score a prediction against the gold trees, and compare any others with it. No sentence is ever left out.

    Args:
        gold: The gold trees: a file or folder, or a list of `nltk.Tree`s or bracketed strings.
        predicted: A system's trees of the same sentences, in any of those forms, or its boundaries as marks or
            columns. With boundaries, all predictions are scored on their outermost phrases, in a `BoundaryEvaluation`.
        other: A second prediction. Its difference in F1 from the first is tested, as is that of any `more`.
        punctuation: Whether punctuation marks count as words.
        characters: Compare by character offsets, so that the words, and the ends of sentences, may differ.
        phrases: Score only the boundaries of these kinds of phrase, even if the predictions are trees.
        errors: Fill in `errors`: F1 by sentence length, each sentence's scores, and each wrong phrase.
        output: A folder into which each sentence's scores and the wrong phrases are written as CSV.
        encoding: The encoding of the files. By default it is detected.

    Example:
        >>> fwberkeley.evaluate(["(IP (NP (PN 他)) (VP (VV 来)))"], ["(IP (PN 他) (VP (VV 来)))"]).f1
        80.0
    """
    given = [each for each in (predicted, other, *more) if each is not None]
    folder = _check_folder(output, [gold, *given]) if output else None
    count_punctuation = Punctuation.named(punctuation) == Punctuation.COUNT
    wanted = Gold(gold, encoding, count_punctuation=count_punctuation, with_errors=errors or bool(output))
    predictions = [Prediction(each, encoding) for each in given]
    if phrases is None and not any(each.is_boundaries for each in predictions):
        first, *rest = map(wanted.score_by_characters if characters else wanted.score, predictions)
        result: Evaluation | BoundaryEvaluation = first.against(rest)
    elif characters:
        raise FwberkeleyError("Boundaries are scored over the gold words, so --characters is only for trees.")
    else:
        kinds = KINDS if phrases is None else Kind.several(phrases, "--phrases")
        scored = [wanted.score_boundaries(each, kinds) for each in predictions]
        result = scored[0].against(scored[1:])
    if folder:
        with drafting(folder, folder=True) as draft:
            for name, lines in error_files(result.errors_by_name).items():
                fill(draft.path / name, lines)
    return result


def _check_folder(output: PathLike, inputs: list[Trees]) -> Path:
    if Path(output).suffix.lower() in (".csv", ".json", ".jsonl"):
        raise FwberkeleyError(
            f"-o names a folder for sentence-scores.csv and wrong-phrases.csv, and not a file such as {output}."
        )
    check_output(output, folder=True)
    for name in error_files([]):
        if (Path(output) / name).exists():
            check_output(Path(output) / name, inputs)
    return Path(output)
