"""Tables that give several numbers for each sample, such as its intensity and its peptide count."""

import re
from collections import Counter

import numpy as np

from widesvm.evaluation.messages import listed
from widesvm.io.parse.cell_grid import fold, matches
from widesvm.io.parse.named_columns import Sheet
from widesvm.io.parse.vocabulary import QUANTITY

_RUN = rf"\(?(?:{QUANTITY})\)?(?:[ _.+]+\(?(?:{QUANTITY})\)?)*"
_HEADING = rf"(?i)^({_RUN})[ _.:]+[^ _.:]|[^ _.:][ _.:]+?({_RUN})$"
_MAXQUANT = ("lfq intensity", "reporter intensity corrected", "intensity", "ibaq")
_MAXQUANT_IDS = ("Protein IDs", "Majority protein IDs")
_DOUBTFUL = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


def without_decoys(sheet: Sheet) -> Sheet:
    """MaxQuant's proteinGroups without the rows that it marks as no proteins of the sample."""
    titles = [title for title in _MAXQUANT_IDS if title in sheet.names[:9]]
    if not (titles and matches(sheet.names, "^(LFQ |Reporter )?[Ii]ntensity |^iBAQ ").any()):
        return sheet
    doubtful = matches(sheet.cells.column(sheet.find(titles[-1])[0]), "^(REV|CON)__")
    for j in np.flatnonzero(sheet.called(_DOUBTFUL)):
        doubtful |= sheet.cells.column(j) == "+"
    note = f"Left out {doubtful.sum():,} decoys, contaminants and proteins known only by a site."
    notes = sheet.notes + [note] * bool(doubtful.any())
    changes = {"samples_in": "columns", "index": titles[0], "zero_is_undetected": True}
    return sheet.rows(~doubtful).but(notes=notes, **changes)


def one_quantity(sheet: Sheet, wanted: str | None) -> Sheet:
    """Only the samples whose ids name the wanted quantity, if the ids name several."""
    if sheet.ids is None or not (wanted or matches(sheet.ids, f"(?i){QUANTITY}").any()):
        return sheet
    found = (re.search(_HEADING, sample) for sample in sheet.ids)
    kinds = np.array([fold(match[1] or match[2]) if match else "" for match in found], object)
    sizes = Counter(filter(None, kinds))
    several = [kind for kind, size in sizes.items() if size > 1]
    if wanted:
        chosen = kinds == fold(wanted)
        if not chosen.any():
            chosen = np.array([fold(wanted) in fold(sample) for sample in sheet.ids])
        if not chosen.any():
            raise ValueError(f"--quantity: no sample is headed {wanted!r}. Found {listed(sizes)}.")
    elif sheet.zero_is_undetected and (usual := [kind for kind in _MAXQUANT if kind in sizes]):
        chosen, wanted = kinds == usual[0], usual[0]
    elif len(several) > 1:
        raise ValueError(
            f"Each sample has several columns: {listed(several, 12)}. Choose one with --quantity."
        )
    elif several and 2 * sizes[several[0]] > len(kinds) > sizes[several[0]]:
        chosen, wanted = kinds == several[0], several[0]
    else:
        return sheet
    note = f"Read the {chosen.sum():,} columns of {wanted!r}. Choose others with --quantity."
    return sheet.rows(chosen).but(notes=[*sheet.notes, note])
