import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("d*/*.md"), *ROOT.glob("notebooks/*.ipynb")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def run_example(page, which=0):
    text, names = (ROOT / page).read_text("utf-8"), {}
    exec(re.findall(r"```python\n(.*?)```", text, re.DOTALL)[which], names)
    return names


def test_the_api_example_runs():
    assert 1 <= len(run_example("docs/api.md")["genes"]) <= 20


def test_the_documented_searches_run():
    assert 1 <= run_example("docs/mdsh.md")["panel"].support_.sum() <= 20
    history = run_example("docs/mdsh.md", 1)["model"].history_
    assert history.best_score.iloc[-1] > history.best_score.iloc[0]
    assert history.spread.notna().any()
