"""Write the files of one run into a results folder, together."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from widesvm.io.atomic import replacing


@contextmanager
def drafts(
    folder: str | Path, written: Sequence[str], owned: Sequence[str], overwrite: bool
) -> Iterator[dict[str, Path]]:
    """A draft for each name in `written`, of which the last is put in place first.

    An earlier run's files, the names `owned`, go only once all of the new ones are drafted.
    Whenever the process dies, each file is whole, and the folder does not mix two runs.
    """
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    if not overwrite:
        require_absent(folder, owned)
    with ExitStack() as stack:
        yield {name: stack.enter_context(replacing(folder / name)) for name in written}
        for name in set(owned) - {written[-1]}:
            (folder / name).unlink(missing_ok=True)


def require_absent(folder: Path, names: Sequence[str]) -> None:
    for path in (folder / name for name in names):
        if path.exists():
            raise FileExistsError(f"{path} already exists, and overwriting was not asked for.")


def write_json(record: dict[str, Any], path: Path) -> None:
    text = json.dumps(record, indent=1, ensure_ascii=False, default=str)
    path.write_bytes(f"{text}\n".encode(errors="backslashreplace"))
