"""A validation as files: tables and a summary for people, and the archive that reopens it."""

from dataclasses import fields
from pathlib import Path

from widesvm.assessment.validation.validate import Validation
from widesvm.io.archive import Archive
from widesvm.io.spreadsheet import write_csv
from widesvm.report import GENES, PREDICTIONS, VALIDATION, VALIDATION_NAMES, VALIDATION_SUMMARY
from widesvm.report.folder import drafts, write_json
from widesvm.report.validation_wording import verdict

FORMAT = 1
_ARCHIVE = Archive("validation", FORMAT, {})
_STORED = [field.name for field in fields(Validation)]


def save_validation(validation: Validation, folder: str | Path, overwrite: bool = False) -> None:
    """Write every file but the report, which `write_report` adds."""
    order = GENES, PREDICTIONS, VALIDATION_SUMMARY, VALIDATION
    with drafts(folder, order, VALIDATION_NAMES, overwrite) as paths:
        _ARCHIVE.save({name: getattr(validation, name) for name in _STORED}, paths[VALIDATION])
        head = {"format": FORMAT, "verdict": verdict(validation.summary)}
        write_json(head | validation.summary, paths[VALIDATION_SUMMARY])
        write_csv(validation.predictions, paths[PREDICTIONS], index=True, float_format="%.6g")
        write_csv(validation.genes, paths[GENES], float_format="%.4g")


def load_validation(folder: str | Path) -> Validation:
    """Read what `save_validation` or `widesvm validate` wrote."""
    parts = _ARCHIVE.load(path := Path(folder).expanduser() / VALIDATION)
    if not isinstance(parts, dict) or set(parts) != set(_STORED):
        raise _ARCHIVE.damaged(path, "a part is missing")
    return Validation(**parts)
