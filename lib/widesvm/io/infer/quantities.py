"""Tables that give several numbers for each sample, such as its intensity and its peptide count."""

import re
from collections import Counter

import numpy as np

from widesvm.evaluation.messages import listed
from widesvm.io.parse.cell_grid import fold, matches
from widesvm.io.parse.named_columns import Sheet

_WORD = (
    "(?:max)?lfq|ibaq|intensity|reporter|corrected|abundances?|ratio|normali[sz]ed|scaled|grouped"
    "|spectral|counts?|peptides|unique|razor|total|ms/ms|fpkm|rpkm|tpm|cpm|avg|signal|detection"
    "|p.?val(?:ue)?|area|height|peak|raw"
)
_RUN = rf"\(?(?:{_WORD})\)?(?:[ _.+]+\(?(?:{_WORD})\)?)*"
_QUANTITY = rf"(?i)^({_RUN})[ _.:]+[^ _.:]|[^ _.:][ _.:]+?({_RUN})$"
_MAXQUANT = ("lfq intensity", "reporter intensity corrected", "intensity", "ibaq")
_DOUBTFUL = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


def without_decoys(sheet: Sheet) -> Sheet:
    """MaxQuant's proteinGroups without the rows that it marks as no proteins of the sample."""
    if len(sheet.names) > 50_000 or not {"Protein IDs", "Majority protein IDs"} <= {
        *sheet.names[:9]
    }:
        return sheet
    proteins = sheet.cells.column(sheet.find("Majority protein IDs")[0])
    doubtful = matches(proteins, "^(REV|CON)__")
    for j in np.flatnonzero(sheet.called(_DOUBTFUL)):
        doubtful |= sheet.cells.column(j) == "+"
    note = f"Left out {doubtful.sum():,} decoys, contaminants and proteins known only by a site."
    notes = sheet.notes + [note] * bool(doubtful.any())
    changes = {"samples_in": "columns", "index": "Protein IDs", "zero_is_undetected": True}
    return sheet.rows(~doubtful).but(notes=notes, **changes)


def one_quantity(sheet: Sheet, wanted: str | None) -> Sheet:
    """Only the samples whose ids name the wanted quantity, if the ids name several."""
    if sheet.ids is None:
        return sheet
    found = (re.search(_QUANTITY, sample) for sample in sheet.ids)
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
