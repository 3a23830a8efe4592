"""The training trees as the jar reads and binarises them."""

from pathlib import Path

from fwberkeley.grammar.jar.flags import StockFlags
from fwberkeley.grammar.jar.jvm import Classes, JavaObject
from fwberkeley.support.errors import FwberkeleyError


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
