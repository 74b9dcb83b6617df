"""Skip the stretches of a long log that only repeat themselves, such as a build's progress.

The text is split into blocks. One is read if it has an error word, if it has a rule's keyword that few earlier blocks
had, or if it is next to such a block. So a failure is read with its context wherever it is.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from ahocorasick_rs import AhoCorasick, Implementation

LONG = 256 * 1024
"""A shorter text is read whole."""

_BLOCK = 4096
_KEYWORD_REPEATS = 3
"""A block is read if it has a rule's keyword that fewer than this many earlier blocks had."""
_ERROR_WORDS = frozenset(
    """error|err:|err=|err |fail|fatal|panic|abort|assert|exception|crash|segmentation| fault|denied|invalid|illegal
    |cannot|can't|couldn|unable| not | no |\nno |unsupported|unavailable|undefined|unresolved|unknown|missing|out of
    |timed out|timeout|returned|status|killed|_not_|clbuild|clcreate|clenqueue|clfinish|clget|clset| cl_|(cl_
    |platform name|number of platforms|device name|device type| max |device #""".replace("\n    ", "").split("|")
)
_FLAGS = ("-werror", "-wno-error", "-wfatal")
"""A verbose build prints these in every command, so they are no sign of an error."""


def worth_reading(text: str, words: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The stretches to read, each after the number of lines that come before it. `words` are the rules' literals."""
    blocks, find = list(_blocks(text)), _finder(frozenset(words)).find_matches_as_strings
    seen: Counter[str] = Counter()
    read = {0, len(blocks) - 1}
    for number, block in enumerate(blocks):
        found = set(find(_without_flags(block.lower()), overlapping=True))
        if not _ERROR_WORDS.isdisjoint(found) or any(seen[word] < _KEYWORD_REPEATS for word in found):
            read |= {number - 1, number, number + 1}
            seen.update(found)
    before = 0
    for wanted, group in groupby(enumerate(blocks), key=lambda numbered: numbered[0] in read):
        stretch = "".join(block for _, block in group)
        if wanted:
            yield before, stretch
        before += stretch.count("\n")


def _blocks(text: str) -> Iterator[str]:
    """Whole lines, at least two at a time: in a line by itself, a CR would count as a line's end."""
    start = 0
    while start < len(text):
        end = text.find("\n", max(start + _BLOCK, text.find("\n", start) + 2)) + 1 or len(text)
        yield text[start:end]
        start = end


def _without_flags(block: str) -> str:
    for flag in _FLAGS if "-w" in block else ():
        block = block.replace(flag, "")
    return block


@lru_cache(maxsize=4)
def _finder(words: frozenset[str]) -> AhoCorasick:
    return AhoCorasick(sorted(words | _ERROR_WORDS), implementation=Implementation.DFA, store_patterns=True)
