"""A second opinion for lines that no rule knows: a linear model on their hashed word and character n-grams.

`scripts/train-classifier` writes weights.bin. It holds a byte for each hash bucket and family, and no text of any log.
"""

import json
import math
import re
import zlib
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

WEIGHTS = Path(__file__).with_name("weights.bin")
BUCKETS = 1 << 14
NO_FAMILY = "none"
"""The label of healthy lines, and of failures that are not OpenCL's."""

_LONGEST = 300
_FOLDERS = re.compile(r"(?:[\w.+~-]{0,60}[\\/])+(?=[\w.+-])")
_NUMBERS = re.compile(r"0x[0-9a-f]+|(?<![-\d])\d+")
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"-\d{1,4}\b|[^\W_]+")


class Guess(NamedTuple):
    """How much a family resembles the line that resembles it most."""

    probability: float
    family: str
    line: int
    """Its index among the cleaned lines."""


class Model(NamedTuple):
    """Weights as signed bytes: a row a bucket, a column a label."""

    labels: list[str]
    biases: list[float]
    scale: float
    rows: bytes

    def probabilities(self, line: str) -> list[float]:
        """Each label's, in the order of `labels`."""
        buckets, width = features(line), len(self.labels)
        chosen = memoryview(b"".join([self.rows[b * width : (b + 1) * width] for b in buckets])).cast("b")
        unit = self.scale / math.sqrt(len(buckets) or 1)
        odds = [math.exp(bias + unit * sum(chosen[label::width])) for label, bias in enumerate(self.biases)]
        total = sum(odds)
        return [each / total for each in odds]

    def guesses(self, lines: Iterable[tuple[int, str]], families: set[str]) -> list[Guess]:
        """Of these families, each with its best line, likeliest first."""
        best: dict[str, Guess] = {}
        for index, line in lines:
            chances = dict(zip(self.labels, self.probabilities(line), strict=True))
            possible = sum(chance for label, chance in chances.items() if label in families or label == NO_FAMILY)
            for label in chances.keys() & families:
                guess = Guess(chances[label] / possible, label, index)
                best[label] = max(best.get(label, guess), guess, key=lambda each: each.probability)
        return sorted(best.values(), reverse=True)

    def to_bytes(self) -> bytes:
        """The contents of weights.bin: a line of JSON, then the rows."""
        return zlib.compress(json.dumps([self.labels, self.biases, self.scale]).encode() + b"\n" + self.rows, 9)


def features(line: str) -> set[int]:
    """The buckets of a line's words, pairs of words and four-character pieces. Folders and numbers are left out."""
    line = _FOLDERS.sub("", line[-3 * _LONGEST :])[-_LONGEST:]
    words = _WORD.findall(_NUMBERS.sub("0", _INNER_CAPITAL.sub(" ", line).lower()))
    text = f" {' '.join(words)} "
    grams = [f"={word}" for word in words] + [f"{first}+{second}" for first, second in pairwise(words)]
    grams += [text[start : start + 4] for start in range(len(text) - 3)]
    return {zlib.crc32(gram.encode(errors="replace")) % BUCKETS for gram in grams}


@cache
def load_model() -> Model:
    """The model that ships with cltriage."""
    header, _, rows = zlib.decompress(WEIGHTS.read_bytes()).partition(b"\n")
    labels, biases, scale = json.loads(header)
    return Model(labels, biases, scale, rows)
