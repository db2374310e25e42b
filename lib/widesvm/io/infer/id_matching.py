"""Find the same sample under two spellings of its id."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WORD = re.compile(r"\d+|[A-Z]+(?=[A-Z][a-z]{2})|[A-Z]*[^\W\dA-Z_]+|[A-Z]+|\+")


class Keys(NamedTuple):
    """Two lists of ids, respelled so that those of one sample are equal."""

    ours: list[str]
    theirs: list[str]
    inside: bool = False  # one side's ids were found within the other's
    doubt: str = ""  # why these may be the wrong pairs

    @property
    def shared(self) -> int:
        return len(set(self.ours) & set(self.theirs) - {""})

    @property
    def most_match(self) -> bool:
        return 2 * self.shared > min(len(set(self.ours)), len(set(self.theirs)))


def match_ids(ours: Sequence[str], theirs: Sequence[str], people: bool, inside: bool) -> Keys:
    """The strictest spelling that matches the most. `people` can have several samples each."""
    best = Keys(list(ours), list(theirs))
    if best.shared == min(len(set(ours)), len(set(theirs))):
        return best
    words = [[_words(sample) for sample in ids] for ids in (ours, theirs)]
    loose = Keys(*([_key(sample) for sample in side] for side in words))  # type: ignore[arg-type]
    if (len(set(loose.ours)), len(set(loose.theirs))) != (len(set(ours)), len(set(theirs))):
        return best  # only case or punctuation tells some of them apart
    best = max(best, loose, key=lambda keys: keys.shared)
    if best.most_match or not inside:
        return best
    found, doubt = _shortened(words[0], words[1], people)
    back, back_doubt = _shortened(words[1], words[0], False)
    rivals = Keys(found, loose.theirs, True, doubt), Keys(loose.ours, back, True, back_doubt)
    return max(best, *rivals, key=lambda keys: keys.shared)


def _words(sample: str) -> list[str]:
    """An id without what R and spreadsheets change: X007, 007 and 7; TCGA.A1 and TCGA-A1."""
    words = _WORD.findall(re.sub(r"^X(?=\d)", "", unicodedata.normalize("NFKC", sample)))
    return [word.lstrip("0") or "0" if word.isdigit() else word.casefold() for word in words[-60:]]


def _key(words: Sequence[str]) -> str:
    return "".join(f"<{word}>" if word.isdigit() else word for word in words)


def _shortened(
    long: list[list[str]], short: list[list[str]], people: bool
) -> tuple[list[str], str]:
    """Each long id as the short one inside it, and any doubt about that.

    Names also hold numbers of lanes and runs, so the short ids must all lie at the same place,
    counted from either end, unless they are too distinctive to occur by chance.
    """
    wanted, reach = set(map(_key, short)) - {""}, max(map(len, short)) + 1
    whole = list(map(_key, long))
    if not any(any(_spans(words, wanted, reach)) for words in long[:: len(long) // 200 + 1]):
        return whole, ""
    places: dict[object, dict[int, str]] = defaultdict(dict)
    around: dict[tuple[int, str], list[str]] = {}
    for row, words in enumerate(long):
        spans = list(_spans(words, wanted, reach))
        spans = [
            s for s in spans if not any(t != s and t[0] <= s[0] and s[1] <= t[1] for t in spans)
        ]
        for start, end, key in spans:
            places[start][row] = places[end - len(words) - 1][row] = key
            around[row, key] = words[:start] + words[end:]
            if len({s[2] for s in spans}) == 1 and len(key) > 3 and re.search(r"[^\d<>]", key):
                places["anywhere"][row] = key
    best = max(places.values(), key=lambda found: (len(set(found.values())), len(found)))
    keys, matched = [best.get(row, f"?{key}") for row, key in enumerate(whole)], set(best.values())
    for found in places.values():
        others = {key for row, key in found.items() if best.get(row, key) != key}
        if others and len(others) + len(set(found.values())) > len(matched):
            return keys, "several ids lie within each name"
    if all(re.fullmatch(r"<\d\d?>", key) for key in matched) and len(best) <= 0.7 * len(long):
        return whole, ""  # small numbers occur by chance
    if len({whole[row] for row in best}) == len(matched):
        return keys, ""
    # Several names hold one id: lanes, or a patient's samples.
    if all(re.fullmatch(r"<\d+>", key) for key in matched) and not (people and matched == wanted):
        return whole, ""
    rests = {
        (key, _key(rest), len(rest)) for (row, key), rest in around.items() if best.get(row) == key
    }
    uneven = len({(key, size) for key, _, size in rests}) > len(matched)  # S1 and S1_2
    lettered = len({re.sub(r"[^\d>]", "", rest) for _, rest, _ in rests}) == 1  # S1_count, S1_TPM
    if not people and (uneven or lettered):
        return keys, "several names hold the same id, and may be other samples or measures"
    return keys, ""


def _spans(words: list[str], wanted: set[str], reach: int) -> Iterator[tuple[int, int, str]]:
    for start in range(len(words)):
        key = ""
        for end in range(start, min(start + reach, len(words))):
            if (key := key + _key(words[end : end + 1])) in wanted:
                yield start, end + 1, key
