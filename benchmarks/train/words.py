"""The table of words that edge mode knows: the signs of each one's vector in the default embedding model.

The English words are those of BERT's vocabulary (Google, Apache-2.0) and of our labelled chat. The Chinese
are the commonest in jieba's dictionary (MIT), and those of our chat.
"""

from collections import Counter
from pathlib import Path

import jieba
import numpy as np
from huggingface_hub import hf_hub_download

from benchmarks.train import examples
from benchmarks.train.embeddings import embed
from benchmarks.train.fitting import write_table
from skill_lib.text.learned.meaning import BITS, LONGEST_WORD, RARITY_UNIT
from skill_lib.text.terms import STOP_WORDS, is_cjk, runs

_CHINESE_WORDS = 14_000
_COMMON_RANK = 20  # a word this high in its list says nothing


def train(folder):
    texts = [text for event, _ in examples.turns() for text in (event["say"], event["reply"])]
    texts += [example.text for example in examples.tagged()]
    texts += [text for row in examples.rows("pairs") for text in row[1:]]
    chat = Counter(word for text in texts for word in set(_words(text)))
    lists = [_english(), _chinese()]
    ranks = {word: rank for listed in lists for rank, word in enumerate(listed, 1)}
    known = {*lists[0], *lists[1][:_CHINESE_WORDS], *chat} - STOP_WORDS
    words = sorted(
        word for word in known if word.isalpha() and not (is_cjk(word) and len(word) > LONGEST_WORD)
    )
    vectors, is_chinese = embed(words), np.array(list(map(is_cjk, words)))
    for language in (is_chinese, ~is_chinese):  # what is left means the same in both
        vectors[language] -= vectors[language].mean(axis=0)
    _, spreads, axes = np.linalg.svd(vectors, full_matrices=False)
    # Turned at random, so that each sign carries as much as any other.
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(BITS, BITS)))[0]
    signs = np.packbits(vectors @ axes[:BITS].T / spreads[:BITS] ** 0.5 @ turn > 0, axis=1)
    rows = {}
    for word, row in zip(words, signs, strict=True):
        in_print = np.log(max(ranks.get(word, 30_000) / _COMMON_RANK, 1)) / np.log(30_000 / _COMMON_RANK)
        in_chat = 1 - np.log(1 + chat[word]) / np.log(len(texts) / 4)
        rarity = np.clip((min(in_print, 1) + 2 * in_chat) / 3, 0.05, 1)
        rows[word] = bytes([round(rarity / RARITY_UNIT)]) + row.tobytes()
    write_table(folder, "words", rows)


def _words(text):
    return [word for run in runs(text) for word in (jieba.lcut(run) if is_cjk(run) else [run])]


def _english():
    listed = Path(hf_hub_download("google-bert/bert-base-uncased", "vocab.txt")).read_text("utf-8").split()
    return [word for word in listed if word.isascii() and word.isalpha() and len(word) > 1]


def _chinese():
    with jieba.get_dict_file() as file:
        counted = [line.decode().split() for line in file]
    return [word for word, _, _ in sorted(counted, key=lambda row: -int(row[1])) if is_cjk(word)]
