"""Clusters and containers: nothing writable, a long TMPDIR, a job's memory limit."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import psutil
import pytest

import widesvm
from widesvm import numba_cache
from widesvm.io import limits
from widesvm.notebooks import execute

GB = 10**9


def test_code_compiles_and_is_kept_with_no_writable_install_or_home(tmp_path):
    package, blocked = tmp_path / "widesvm", tmp_path / "blocked"
    shutil.copytree(Path(widesvm.__file__).parent, package, ignore=shutil.ignore_patterns("__pyc*"))
    (package / "jitted.py").write_text("import numba\none = numba.njit(cache=True)(lambda: 1)")
    for file in (blocked, package / "__pycache__"):  # root ignores permissions, but not a file
        file.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked / "home"))
    environment = os.environ | homes | {"PYTHONPATH": str(tmp_path), "TMPDIR": str(tmp_path)}
    script = "import numba; from widesvm.jitted import one; print(one())"
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"1\n"
    (cache,) = tmp_path.glob("widesvm-numba-*")
    assert any(cache.rglob("*.nbc"))
    assert cache.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("kind", ["open to all", "link", "someone else's"])
def test_a_cache_folder_that_others_could_fill_is_not_used(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if kind == "someone else's":
        monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    usual = tmp_path / f"widesvm-numba-{os.getuid()}"
    if kind == "link":
        usual.symlink_to(tmp_path)
    else:
        usual.mkdir()
        usual.chmod(0o777 if kind == "open to all" else 0o700)
    folder = numba_cache._private_folder()
    assert folder != usual
    assert folder.stat().st_mode & 0o777 == 0o700


def test_the_environment_is_left_alone_where_numba_has_a_place(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(numba_cache, "__file__", str(tmp_path / "numba_cache.py"))
    numba_cache.ensure_numba_cache()
    assert "NUMBA_CACHE_DIR" not in os.environ


def test_a_notebook_runs_with_a_long_temporary_path_and_no_home(tmp_path, monkeypatch):
    (long := tmp_path / ("scratch" * 20)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    monkeypatch.setenv("HOME", os.devnull)
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    book = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    book.cells.append(nbformat.v4.new_code_cell("print(6 * 7)"))
    nbformat.write(book, path := tmp_path / "book.ipynb")
    execute(path, path)
    assert nbformat.read(path, 4).cells[0].outputs[0].text == "42\n"


@pytest.mark.parametrize(
    "membership, files, free",
    [
        (  # SLURM on cgroup v2: the limit is on the job, and its other steps use some of it
            "0::/slurm/job_7/step_0/task_0",
            {
                "slurm/job_7/memory.max": 4 * GB,
                "slurm/job_7/memory.stat": f"anon {GB}\nfile {2 * GB}\nshmem {GB // 2}",
                "slurm/job_7/step_0/memory.max": "max",
                "slurm/job_8/memory.max": 1,
            },
            2.5 * GB,
        ),
        (  # SLURM on v1: the tighter of two levels
            "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/slurm/job_7/memory.limit_in_bytes": 8 * GB,
                "memory/slurm/job_7/memory.stat": f"rss 0\ntotal_rss {7 * GB}",
                "memory/slurm/job_7/step_0/memory.limit_in_bytes": 4 * GB,
                "memory/slurm/job_7/step_0/memory.stat": f"total_rss {GB}",
            },
            GB,
        ),
        (  # Docker on v1 names the host's path, and mounts its own group as the root
            "4:memory:/docker/abc",
            {"memory/memory.limit_in_bytes": 3 * GB, "memory/memory.stat": f"total_rss {GB}"},
            2 * GB,
        ),
        ("0::/", {"memory.max": GB, "memory.stat": f"anon {2 * GB}"}, 0),
        ("0::/user.slice", {"user.slice/memory.max": "max"}, 100 * GB),
        (None, {}, 100 * GB),
    ],
)
def test_free_memory_is_what_the_tightest_cgroup_has_left(
    membership, files, free, tmp_path, monkeypatch
):
    for name, text in (files | ({"cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    machine = psutil.virtual_memory()._replace(available=100 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    assert limits.free_memory() == free
