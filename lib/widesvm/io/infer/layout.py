"""From a file, and perhaps a second one, to rows of samples and the sheet that labels them."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from widesvm.evaluation.messages import listed
from widesvm.io.infer import join
from widesvm.io.infer.labels import candidates
from widesvm.io.infer.long_tables import widened
from widesvm.io.infer.orientation import only_samples, orient
from widesvm.io.infer.quantities import one_quantity, without_decoys
from widesvm.io.parse.formats import choose_part
from widesvm.io.parse.named_columns import Part, Sheet


class Layout(NamedTuple):
    """The options of `read_study` that say where things are."""

    samples_in: str | None = None
    id_column: str | None = None
    long: Sequence[str] | None = None
    quantity: str | None = None


def main_sheet(parts: dict[str, Part], wanted: str | None, keep: Sequence[str]) -> Sheet:
    """The table of values, which is taken out of `parts`. `keep` names sure features."""
    sheet = parts.pop(name := choose_part(parts, wanted)).read()
    if not len(sheet.names) and "accession" in sheet.extras:
        raise ValueError(
            "The series matrix holds no values. GEO keeps those of sequencing studies in the "
            "series' supplementary files. Read one of them, with this file as --labels."
        )
    if any(part.size > len(sheet.cells.numbers) / 100 for part in parts.values()) and not wanted:
        sheet.notes.append(f"Read the values from {name!r}. Choose another with --sheet.")
    return without_decoys(sheet.but(keep=keep))


def samples_in_rows(
    sheet: Sheet,
    layout: Layout,
    evidence: Callable[[Sheet], float],
    target: str | None = None,
    matched: bool = False,
) -> Sheet:
    """One row for each sample, and no other. See `orient` for the arguments."""
    may_be_long = layout.long or not layout.samples_in
    if may_be_long and (wide := widened(sheet, layout.long, layout.quantity, target)):
        return wide.but(keep=sheet.keep)
    data = orient(sheet, evidence, layout.samples_in, layout.id_column, target, matched)
    return only_samples(one_quantity(data, layout.quantity))


def labelled_rows(
    raw: Sheet, side: Sheet | None, layout: Layout, target: str | None, skip: Collection[str]
) -> Sheet:
    """The table, turned so that its rows fit the labels."""

    def evidence(view: Sheet) -> float:
        if side is not None:
            return join.agreement(view, side)
        if target:
            return view.values(target) is not None
        rank = candidates(view, skip)[0]  # a band over the header may group samples or genes
        return (rank > 0) + (rank == 3 and raw.band is not None)

    if side is not None and not layout.id_column:
        layout = layout._replace(id_column=join.shared_id_column(raw, side))
    return samples_in_rows(raw, layout, evidence, target, side is not None)


def label_sheet(
    parts: dict[str, Part],
    wanted: str | None,
    required: bool,
    data: Sheet,
    target: str | None,
    skip: Collection[str],
) -> Sheet | None:
    """Of several sheets or variables, the one that holds labels and is no copy of the data."""
    if wanted or (required and len(parts) <= 1):
        return join.upright(parts[choose_part(parts, wanted, "--labels-sheet")].read())
    found = {}
    for name, part in parts.items():
        with suppress(ValueError):  # notes, charts and other things that are no table
            if part.size >= 0 and data.called((sheet := part.read()).names).mean() <= 0.7:
                sheet = join.upright(sheet)
                if sheet.values(target) is not None if target else candidates(sheet, skip)[1]:
                    found[name] = sheet
    fitting = {name: sheet for name, sheet in found.items() if _fits(data, sheet)}
    fitting = fitting or (found if required else {})
    if fitting and not required and _has_labels(data, target, skip):  # then it only adds metadata
        fitting = {
            name: s for name, s in fitting.items() if len(fitting) == 1 and s.ids is not None
        }
    if len(fitting) > 1 or (required and not fitting):
        shown = listed(fitting or parts)
        raise ValueError(f"The labels may be in any of {shown}. Choose one with --labels-sheet.")
    for name, sheet in fitting.items():
        return sheet.but(notes=[*sheet.notes, f"Read what describes the samples from {name!r}."])
    return None


def _has_labels(data: Sheet, target: str | None, skip: Collection[str]) -> bool:
    view = labelled_rows(data, None, Layout(), target, skip)
    return view.values(target) is not None if target else bool(candidates(view, skip)[0])


def _fits(data: Sheet, labels: Sheet) -> bool:
    """Whether a sheet is about the samples of the data, and not about its genes."""
    with suppress(ValueError):
        view = labelled_rows(data, labels, Layout(), None, ())
        return join.agreement(view, labels) > (0 if labels.ids is None or view.ids is None else 0.5)
    return False
