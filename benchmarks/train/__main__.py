"""python -m benchmarks.train [STAGE...]

The stages are words, statements, links and recall; each builds on those before it.
It needs the embedding model.
"""

import sys

from benchmarks.train import folds, links, recall, statements, words
from benchmarks.train.examples import FOLDS


def held_out(examples_of):
    found = []
    for fold in range(FOLDS):
        with folds.without(fold):
            found.append(examples_of(fold))
    return found


def main(stages):
    every_folder = [(folds.SHIPPED, None)]
    if "words" in stages:
        words.train(folds.SHIPPED)
    every_folder += [(folds.folder_of(fold), fold) for fold in range(FOLDS)]
    if "statements" in stages:
        for folder, fold in every_folder:
            statements.train(folder, fold)
    if "links" in stages:
        found = held_out(links.examples_of)
        for folder, fold in every_folder:
            links.train(folder, found, fold)
    if "recall" in stages:
        recall.train(folds.SHIPPED, held_out(recall.examples_of))


if __name__ == "__main__":
    main(sys.argv[1:] or ("words", "statements", "links", "recall"))
