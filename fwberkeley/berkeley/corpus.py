"""The training trees as the jar reads and binarises them."""

from pathlib import Path

from fwberkeley.berkeley.flags import StockFlags
from fwberkeley.berkeley.jvm import Classes, JavaObject
from fwberkeley.errors import FwberkeleyError


def binarised_trees(classes: Classes, trees: Path, flags: StockFlags) -> JavaObject:
    values, reader = flags.values, classes["Corpus"]
    corpus = reader(
        str(trees), values.treebank, values.trainingFractionToKeep, False, -1, False, values.keepFunctionLabels
    )
    markovisation = values.verticalMarkovization, values.horizontalMarkovization
    result = reader.binarizeAndFilterTrees(
        corpus.getTrainTrees(), *markovisation, values.maxSentenceLength, values.binarization, False, False
    )
    if result.isEmpty():
        raise FwberkeleyError("The flags -maxL and -trfr leave no trees to train on.")
    if values.lowercase:
        reader.lowercaseWords(result)
    return result
