"""Tables that give several numbers for each sample, such as its intensity and its peptide count."""

import re
from collections import Counter

import numpy as np

from widesvm.evaluation.messages import listed
from widesvm.io.parse.cell_grid import fold, matches
from widesvm.io.parse.named_columns import Sheet
from widesvm.io.parse.vocabulary import GENE_ID, QUANTITY

_RUN = rf"\(?(?:{QUANTITY})\)?(?:[ _.+]+\(?(?:{QUANTITY})\)?)*"
_HEADING = rf"(?i)^({_RUN})[ _.:]+[^ _.:]|[^ _.:][ _.:]+?({_RUN})$"
_MAXQUANT = ("lfq intensity", "reporter intensity corrected", "intensity", "ibaq")
_MAXQUANT_IDS = ("Protein IDs", "Majority protein IDs")
_DOUBTFUL = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


def without_decoys(sheet: Sheet) -> Sheet:
    """MaxQuant's proteinGroups without the rows that it marks as no proteins of the sample."""
    titles = _MAXQUANT_IDS if sheet.named(GENE_ID).any() else ()
    columns = [j for title in titles for j in sheet.find(title)[:1]]
    if not (columns and matches(sheet.names, "(?i)^((LFQ |Reporter )?Intensity|iBAQ) ").any()):
        return sheet
    doubtful = matches(sheet.cells.column(columns[-1]), "^(REV|CON)__")
    for j in np.flatnonzero(sheet.called(_DOUBTFUL)).tolist():
        doubtful |= sheet.cells.column(j) == "+"
    for j in columns + np.flatnonzero(sheet.named(GENE_ID)).tolist() if sheet.keep else ():
        wanted = set(sheet.keep).difference((names := sheet.cells.column(j))[~doubtful])
        doubtful &= [name not in wanted for name in names]
    note = f"Left out {doubtful.sum():,} decoys, contaminants and proteins known only by a site."
    notes = sheet.notes + [note] * bool(doubtful.any())
    sheet = sheet.rows(~doubtful).but(notes=notes, zero_is_undetected=True)
    return sheet.but(samples_in="columns", index=sheet.names[columns[0]])


def one_quantity(sheet: Sheet, wanted: str | None) -> Sheet:
    """Only the samples whose ids name the wanted quantity, if the ids name several."""
    if sheet.ids is None or not (wanted or matches(sheet.ids, f"(?i){QUANTITY}").any()):
        return sheet
    found = [re.search(_HEADING, sample) for sample in sheet.ids]
    kinds = np.array([fold(match[1] or match[2]) if match else "" for match in found], object)
    sizes = Counter(filter(None, kinds))
    # Total_1 is a sample, unless another quantity is given for sample 1 too.
    stems = [m.string.replace(m[1] or m[2], "").strip(" _.:") if m else "" for m in found]
    shared = Counter(stem for stem, kind in set(zip(stems, kinds, strict=True)) if sizes[kind] > 1)
    several = list(dict.fromkeys(k for s, k in zip(stems, kinds, strict=True) if shared[s] > 1))
    if wanted:
        chosen = kinds == fold(wanted)
        if not chosen.any():
            chosen = np.array([fold(wanted) in fold(sample) for sample in sheet.ids])
        if not chosen.any():
            raise ValueError(f"--quantity: no sample is headed {wanted!r}. Found {listed(sizes)}.")
    elif sheet.zero_is_undetected and (usual := [kind for kind in _MAXQUANT if kind in sizes]):
        chosen, wanted = kinds == usual[0], usual[0]
    elif several:
        raise ValueError(
            f"Each sample has several columns: {listed(several, 12)}. Choose one with --quantity."
        )
    else:
        return sheet
    note = f"Read the {chosen.sum():,} columns of {wanted!r}. Choose others with --quantity."
    return sheet.rows(chosen).but(notes=[*sheet.notes, note])
