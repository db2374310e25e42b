"""Give cells such as `Undetermined`, `ND` and `<0.1` a number beyond all detected amounts."""

import re

import numpy as np

from widesvm.evaluation.messages import listed
from widesvm.io.parse.cell_grid import matches
from widesvm.io.parse.named_columns import Sheet

KEY = "(undetected)"  # in the codings, so that new samples get the number that training used

_CYCLES = 40.0  # of a usual qPCR run
_QPCR = r"(?i)^(undet(ermined|\.)?|no (ct|cq|amp))$"


def fill_undetected(
    sheet: Sheet, columns: np.ndarray, stand_in: float | None, notes: list[str]
) -> tuple[np.ndarray | None, float | None]:
    """Fill the undetected cells of these columns in place. Gives their mask and their number."""
    cells = sheet.cells
    if not (sheet.zero_is_undetected or (columns & cells.gaps).any()):
        return None, None
    mask = cells.undetected(columns)
    codes, which = np.unique(np.abs(cells.codes[mask]), return_inverse=True)
    spellings = cells.words.take(codes).to_pylist()
    values = np.array([_below_limit(word) for word in spellings], float)
    words = [word for word, value in zip(spellings, values, strict=True) if np.isnan(value)]
    zeros = (cells.numbers == 0) & columns if sheet.zero_is_undetected else np.zeros_like(mask)
    if not (mask.any() or zeros.any()):
        return None, None
    if stand_in is None:
        affected = cells.numbers[:, mask.any(axis=0)]
        everything = cells.numbers[:, columns]
        # A narrow table's columns each have their own unit.
        stand_in = _far_end(affected, everything if columns.sum() >= 20 else affected, words, sheet)
    cells.numbers[mask] = np.nan_to_num(values, nan=stand_in)[which]
    cells.numbers[zeros] = stand_in
    mask |= zeros
    meanings = [f"as {stand_in:g}"] * bool(words or zeros.any())
    meanings += ["as half of the limit that they name"] * (len(words) < len(spellings))
    count = "1 value is" if mask.sum() == 1 else f"{mask.sum():,} values are"
    shown = listed(spellings or [0], 3)
    notes.append(f"{count} below detection ({shown}), and read {', or '.join(meanings)}.")
    return mask, stand_in


def _below_limit(word: str) -> float:
    """Half of the limit in `<0.1`, or NaN if the word names none. A log may be negative."""
    if not (limit := re.search(r"-?[.,]?\d.*", word)):
        return np.nan
    value = float(limit[0].replace(",", "."))
    return value / 2 if value > 0 else value - 1


def _far_end(affected: np.ndarray, scale: np.ndarray, words: list[str], sheet: Sheet) -> float:
    """0 for amounts, a round number below logarithms, and the last cycle for Ct values."""
    numbers = sheet.cells.numbers
    seen, scale = (part[np.isfinite(part)] for part in (affected, scale))
    if not len(seen):
        seen = scale = numbers[np.isfinite(numbers)]
    cycles = len(seen) > 0 and seen.min() > 3 and seen.max() <= 50 and np.median(seen) > 18
    from_qpcr = matches(words, _QPCR)
    if from_qpcr.any() and (cycles or not len(seen)):
        highest = scale[scale <= 50].max(initial=0)
        return _CYCLES if highest < _CYCLES else float(np.floor(highest) + 1)
    if from_qpcr.any() or (words and cycles and seen.max() < 45):
        raise ValueError(
            f"Cells say {listed(words, 3)}, and it is not clear at which end of the scale that "
            "lies. Give their number with --undetected: one above all values if these are qPCR "
            "cycles, as in --undetected 40, or else one below them all, as in --undetected 0."
        )
    lowest = scale.min(initial=0)
    return 0.0 if lowest >= 0 else float(np.floor(lowest) - 1)
