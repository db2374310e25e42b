"""Somewhere for numba to keep compiled code when neither the install nor the home is writable."""

import atexit
import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def ensure_numba_cache() -> None:
    """Set `$NUMBA_CACHE_DIR`, but only if numba would otherwise refuse to define our functions."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if (chosen and _writable(Path(chosen))) or _writable(Path(__file__).with_name("__pycache__")):
        return
    from platformdirs import user_cache_path

    if not _writable(user_cache_path("numba", appauthor=False)):
        os.environ["NUMBA_CACHE_DIR"] = str(_private_folder())
        if "numba" in sys.modules:
            sys.modules["numba"].config.reload_config()


def _writable(folder: Path) -> bool:
    try:  # permissions alone would not show a full quota
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _private_folder() -> Path:
    """numba runs what it finds in its cache, so nobody else may be able to write there."""
    if hasattr(os, "getuid"):
        lasting = Path(tempfile.gettempdir(), f"widesvm-numba-{os.getuid()}")
        with suppress(OSError):
            lasting.mkdir(mode=0o700, exist_ok=True)
            found = lasting.lstat()
            if stat.S_ISDIR(found.st_mode) and (found.st_uid, found.st_mode & 0o77) == (
                os.getuid(),
                0,
            ):
                return lasting
    fresh = tempfile.mkdtemp(prefix="widesvm-numba-")
    atexit.register(shutil.rmtree, fresh, ignore_errors=True)
    return Path(fresh)
