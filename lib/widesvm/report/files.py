"""An assessment as files: tables and a summary for people, and the two archives that reopen it."""

from dataclasses import fields
from pathlib import Path

from widesvm.assessment.result import Assessment
from widesvm.assessment.validation.calls import single_score
from widesvm.evaluation.probabilities import at_shares
from widesvm.io.archive import Archive
from widesvm.io.model import load_model, save_model
from widesvm.io.spreadsheet import write_csv
from widesvm.report import ASSESSMENT, FORMULA, HELD_OUT, MODEL, NAMES, PANEL, SUMMARY, wording
from widesvm.report.folder import drafts, write_json
from widesvm.report.formula import formula_table

FORMAT = 2
_ARCHIVE = Archive("assessment", FORMAT, {})
_STORED = [field.name for field in fields(Assessment) if field.name != "model"]


def save_assessment(assessment: Assessment, folder: str | Path, overwrite: bool = False) -> None:
    """Write every file but the report: all of them or, if the process dies, none mixed with old."""
    formula = getattr(assessment.model, "formula_", None)
    order = *[FORMULA] * (formula is not None), HELD_OUT, PANEL, SUMMARY, ASSESSMENT, MODEL
    held_out = assessment.predictions.assign(
        score=single_score(assessment.scores.squeeze(axis=1).to_numpy())
    )
    if not assessment.probabilities.empty:
        chances = at_shares(assessment.probabilities.to_numpy(), assessment.model.class_shares_)
        held_out[[f"probability_{label}" for label in assessment.probabilities]] = chances
    with drafts(folder, order, NAMES, overwrite) as paths:
        save_model(assessment.model, paths[MODEL])
        _ARCHIVE.save({name: getattr(assessment, name) for name in _STORED}, paths[ASSESSMENT])
        head = {"format": FORMAT, "verdict": wording.verdict(assessment.summary)}
        write_json(head | assessment.summary, paths[SUMMARY])
        write_csv(assessment.panel, paths[PANEL], float_format="%.4g")
        write_csv(held_out, paths[HELD_OUT], float_format="%.6g")
        if formula is not None:
            write_csv(formula_table(formula), paths[FORMULA], float_format="%.15g")


def load_assessment(folder: str | Path) -> Assessment:
    """Read what `save_assessment` or `widesvm select` wrote."""
    folder = Path(folder).expanduser()
    parts, model = _ARCHIVE.load(folder / ASSESSMENT), load_model(folder / MODEL)
    try:
        return Assessment(model, **parts)
    except TypeError as error:
        raise _ARCHIVE.damaged(folder / ASSESSMENT, "a part is missing") from error
