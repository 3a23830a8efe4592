"""The corpora that users can fetch by name."""

from dataclasses import dataclass
from pathlib import Path

from fwberkeley.corpora.prepared import CORPUS_FILE
from fwberkeley.support.downloads import fetch_from_github
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike

SAMPLE = Path(__file__).parents[1] / "demo" / "sample.mrg"


@dataclass(frozen=True)
class OpenCorpus:
    credit: str
    repository: str
    commit: str
    files: dict[str, str]  # path to SHA-256

    def fetch(self) -> list[Path]:
        log.warning("%s", self.credit)
        return [fetch_from_github(self.repository, self.commit, *file) for file in self.files.items()]


OPEN_CORPORA = {
    "sinica": OpenCorpus(
        "Sinica Treebank sample, annotated by CKIP, Academia Sinica. Licence: CC BY-NC-SA 2.5 (non-commercial use).",
        "nltk/nltk_data",
        "5db857e6f7df11eabb5e5665836db9ec8df07e28",
        {"packages/corpora/sinica_treebank.zip": "395958a28f06d92ce1de0f0cf1bb17dc4a5cc882d27487447252ad615641e9ba"},
    ),
    "ud-gsd": OpenCorpus(
        "UD Chinese GSD 1.4, annotated by Google (Shen, McDonald). Licence: CC BY-NC-SA 4.0 (non-commercial use).",
        "UniversalDependencies/UD_Chinese-GSD",
        "1daf680fe41f39e71cfe83311121cbd13f954d2e",
        {
            "zh-ud-train.conllu": "94c1ad7f8f7d545169bafbef367852b965ec5eada13d614d8e8b6b9297ee6d0d",
            "zh-ud-dev.conllu": "574a2c826fc4207530be65b9cd9d8d9611a9749716ab1e3349ec681b93c7a42f",
            "zh-ud-test.conllu": "c5fe2733ca4a118725fc06d6a7dbce9952254a4a174f3bd75e13ab4d504e9970",
        },
    ),
}


def named_corpus(source: PathLike) -> OpenCorpus | None:
    """A file or folder of the user's wins over a name, unless it is empty or an earlier `prepare` wrote it."""
    path = Path(source)
    is_users_own = path.is_file() or (any(path.glob("*")) and not (path / CORPUS_FILE).exists())
    return None if is_users_own or not isinstance(source, str) else OPEN_CORPORA.get(source)
