"""What a table's measurements are like, and which of its numeric columns are unlike them."""

import re
from collections import Counter

import numpy as np

from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import matches
from widesvm.io.parse.named_columns import Sheet

_TELLTALE = v.word_set("age time days months years status stage grade batch plate")
_SYMBOL = r"\d|^[A-Z][A-Z.-]*$"  # TP53, 1007_s_at, MYC
_PROSE = r"^[\W_]*([a-z]{3}[a-z\W_]*|[A-Z][a-z]+([\W_]+[A-Za-z][a-z]*)+\W*)$"


class Measurements:
    """The `numeric` columns of a sheet, known by up to 200 rows of 200 of them."""

    def __init__(self, sheet: Sheet, numeric: np.ndarray) -> None:
        self.sheet, self.numeric = sheet, numeric
        taken = np.flatnonzero(numeric)[:: numeric.sum() // 200 + 1]
        self.names = sheet.names[taken]
        self.values = sheet.cells.numbers[:: len(sheet.cells.numbers) // 200 + 1, taken]
        varying = _fractional(self.values)[_varying(self.values)]
        share = varying.mean() if len(varying) else 0.5
        allowance = 0.02 + 3 / max(len(varying), 30)  # for the very columns that are sought
        self.fractions, self.counts = bool(share >= 1 - allowance), bool(share <= allowance)
        self.genotypes = not (self.values > 3).any(axis=0).sum() > len(taken) / 10

    def is_wide(self, texts: int, least: int = 20) -> bool:
        """Whether most columns are of one kind, as those of a clinical table are not."""
        if (width := self.numeric.sum() + texts) >= 100:
            return True
        alike = _fractional(self.values) | matches(self.names, rf"\d|{v.GENE_NAME}")
        large = np.nanmax(self.values, axis=0, initial=0) > 200
        symbols = matches(self.names, r"^[A-Z]{3,}\d*$") & matches(self.names, r"\d").any()
        return bool(max(alike.sum(), large.sum(), symbols.sum()) >= max(least, 0.7 * width))

    def unlike(self, follows: np.ndarray) -> np.ndarray:
        """A mask of the clinical headings, and of columns with two signs of being no measurement.

        The signs are the name, the kind of values, a place at an edge and following the label.
        One could be chance. Under a name like a gene's, only the values and the label count.
        """
        sheet, names = self.sheet, self.sheet.names
        if not self.numeric.any():
            return self.numeric
        clinical, hinted, prose = self._named()
        plain = np.flatnonzero(self.numeric & ~(clinical | hinted | prose))
        edge, found = np.ones(len(names), bool), np.zeros(len(names), bool)
        if len(plain) > 6:
            edge[plain[2] : plain[-3] + 1] = False
        numbered = matches(self.names, r"\d").mean() > 0.85
        # Where no gene is named by a word, a word before or after them all names no gene.
        many = len(plain) >= (7 if matches(self.names, v.GENE_NAME).mean() > 0.7 else 100)
        alone = many and not (prose & self.numeric & ~clinical)[plain[0] : plain[-1]].any()
        suspects = self.numeric & (clinical | hinted | prose | edge | follows)
        for j in np.flatnonzero(suspects).tolist():
            odd = self._odd_kind(j)
            if re.fullmatch(v.ALSO_A_GENE, names[j]) and not edge[j]:
                found[j] = odd
            elif clinical[j]:  # unless it is spelled as genes are, lies among them and is like them
                gene = re.fullmatch("[A-Z]+", names[j]) and not sheet.cells.is_whole(j)
                found[j] = odd or edge[j] or not gene or self._out_of_range(j)
            elif re.search(_SYMBOL, names[j]) and (not hinted[j] or "-" in names[j]):
                found[j] = odd and follows[j]
            else:
                other = odd or follows[j] or (numbered and "_" in names[j]) or self._out_of_range(j)
                named = hinted[j] or (prose[j] and (other or alone))
                found[j] = sum(map(bool, (named, odd, edge[j], follows[j]))) >= 2
        return found

    def enclosed(self, describing: np.ndarray) -> np.ndarray:
        """A mask of the columns that lie within a block of metadata at either edge."""
        found = np.zeros(len(describing), bool)
        for side in slice(None), slice(None, None, -1):
            marks = np.flatnonzero(describing[side][:2000])
            marks = marks[: np.argmax(np.append(np.diff(marks, prepend=-1), 9) > 4)]
            if len(marks) >= 4 and 2 * len(marks) > marks[-1]:
                found[side][: marks[-1]] = True
        found &= self.numeric
        for j in np.flatnonzero(found).tolist():
            gene = re.search(_SYMBOL, self.sheet.names[j]) and self.sheet.cells.n_distinct(j) > 1
            found[j] = not gene or self._odd_kind(j)
        return found

    def _named(self) -> np.ndarray:
        """Masks of the names that are clinical, that have a clinical word, and that are prose."""
        sheet = self.sheet
        clinical, hinted, prose = masks = np.zeros((3, len(sheet.names)), bool)
        if not self.numeric[sheet.worded].any():
            return masks
        for j in sheet.telling:
            if v.words(sheet.names[j]) & (topics := v.CLINICAL | v.DESIGN):
                hinted[j], clinical[j] = True, v.says(sheet.names[j], topics)
        worded = sheet.arrow_names.take(sheet.worded)
        if matches(self.names, "^_").mean() < 0.3:  # as Xena marks its clinical columns
            clinical[sheet.worded] |= matches(worded, "^_[A-Za-z]")
        usual = matches(self.names, rf"{_PROSE}|[a-z]{{4}}\W")
        usual &= ~matches(self.names, f"{v.ABOUT_SAMPLES}|{v.GENE_NAME}")
        if usual.mean() > 0.15:  # metabolites, or proteins by their full names
            hinted[:] = False
            return masks
        plain = matches(self.names, rf"^[^a-z]*$|orf|{v.GENE_NAME}").mean() > 0.9
        wording = r"^\D*[a-z]{3}\D*$" if plain else _PROSE  # among capitals, any word
        prose[sheet.worded] = matches(worded, wording) & ~matches(worded, v.GENE_NAME)
        suspects = np.flatnonzero((hinted | prose) & self.numeric).tolist()
        counts = Counter(
            word for name in self.names[: 200 * len(suspects)] for word in v.words(name)
        )
        common = {word for word, count in counts.items() if count > max(5, len(self.names) / 10)}
        for j in suspects:
            if v.words(name := sheet.names[j]) & common:  # hum_alu_at among other probes
                hinted[j] = prose[j] = False
            elif re.search("(?i)[a-z]{2}.*[a-z]$", name) and 1 < len(v.words(name)) <= 3:
                clinical[j] |= bool(v.words(name) & _TELLTALE)  # age_dx, but not the worm's age-1
        return masks

    def _odd_kind(self, column: int) -> bool:
        """Whether it has words among numbers, whole numbers among fractions, or the reverse.

        One value for all samples is odd too, unless it is zero.
        """
        cells = self.sheet.cells
        odd = self.fractions if cells.is_whole(column) else self.counts
        if cells.n_distinct(column) == 1:
            return bool(cells.numbers[0, column] > 0)
        return bool(cells.n_text[column] or odd)

    def _out_of_range(self, column: int) -> bool:
        """Whether its middle value lies beyond those of nearly all other columns."""
        middle = _middle(self.sheet.cells.numbers[:, column : column + 1])
        others = _middle(self.values[:, self.names != self.sheet.names[column]])
        low, high = np.nanquantile(others, [0.03, 0.97]) if len(others) else (0, 0)
        return bool(middle[0] < low - (high - low) / 2 or middle[0] > high + (high - low) / 2)


def _middle(values: np.ndarray) -> np.ndarray:
    known = (~np.isnan(values)).sum(axis=0)
    return np.sort(values, axis=0)[(known - 1) // 2, np.arange(values.shape[1])]


def _fractional(values: np.ndarray) -> np.ndarray:
    return np.asarray((values > np.floor(values)).any(axis=0))


def _varying(values: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
