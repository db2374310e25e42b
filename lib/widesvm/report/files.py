"""An assessment as files: tables and a summary for people, and the two archives that reopen it."""

import json
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

from widesvm.assessment.assess import Assessment
from widesvm.assessment.calls import single_score
from widesvm.io.archive import Archive
from widesvm.io.atomic import replacing
from widesvm.io.model import load_model, save_model
from widesvm.io.spreadsheet import write_csv
from widesvm.report import ASSESSMENT, HELD_OUT, MODEL, NAMES, PANEL, SUMMARY, wording

FORMAT = 1
_ARCHIVE = Archive("assessment", FORMAT, {})
_STORED = [field.name for field in fields(Assessment) if field.name != "model"]


def save_assessment(assessment: Assessment, folder: str | Path, overwrite: bool = False) -> None:
    """Write every file but the report.

    An earlier run's files go only once all of the new ones are drafted. Whenever the process
    dies, each file is whole, and the folder does not mix two runs.
    """
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    if not overwrite:
        require_absent(folder, NAMES)
    summary = {"format": FORMAT, "verdict": wording.verdict(assessment.summary)}
    text = json.dumps(summary | assessment.summary, indent=1, ensure_ascii=False, default=str)
    scores = single_score(assessment.scores.squeeze(axis=1).to_numpy())
    with ExitStack() as stack:  # it puts the last in place first
        order = HELD_OUT, PANEL, SUMMARY, ASSESSMENT, MODEL
        drafts = {name: stack.enter_context(replacing(folder / name)) for name in order}
        save_model(assessment.model, drafts[MODEL])
        _ARCHIVE.save({name: getattr(assessment, name) for name in _STORED}, drafts[ASSESSMENT])
        drafts[SUMMARY].write_bytes(f"{text}\n".encode(errors="backslashreplace"))
        write_csv(assessment.panel, drafts[PANEL], float_format="%.4g")
        write_csv(
            assessment.predictions.assign(score=scores), drafts[HELD_OUT], float_format="%.6g"
        )
        for name in set(NAMES) - {MODEL}:
            (folder / name).unlink(missing_ok=True)


def require_absent(folder: Path, names: tuple[str, ...]) -> None:
    for path in (folder / name for name in names):
        if path.exists():
            raise FileExistsError(f"{path} already exists, and overwriting was not asked for.")


def load_assessment(folder: str | Path) -> Assessment:
    """Read what `save_assessment` or `widesvm select` wrote."""
    folder = Path(folder).expanduser()
    parts = _ARCHIVE.load(folder / ASSESSMENT)
    if not isinstance(parts, dict) or set(parts) != set(_STORED):
        raise _ARCHIVE.damaged(folder / ASSESSMENT, "a part is missing")
    return Assessment(load_model(folder / MODEL), **parts)
