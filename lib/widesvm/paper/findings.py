"""What we concluded from a notebook's own data, shown only while it runs on those data.

A Markdown cell would stay when someone changes the parameters; a cell's output does not. So a
conclusion is kept in `notebooks/findings/NOTEBOOK.md`, under a line `# name`, and a cell shows it.
"""

import re
from collections.abc import Callable
from pathlib import Path

from IPython.display import Markdown


def findings(notebook: str, hold: bool) -> Callable[[str], Markdown | None]:
    """Return `finding(name)`: that section of the notebook's findings, or None unless they hold."""
    if not hold:
        return lambda name: None
    text = Path("findings", f"{notebook}.md").read_text(encoding="utf-8")
    _, *parts = re.split(r"^# (.+)$", text, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    return lambda name: Markdown(sections[name].strip())
