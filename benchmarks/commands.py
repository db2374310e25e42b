"""Wall time and peak memory of the commands, each in a new process, on all cores.

A cold run starts with no compiled code, as after installing. Memory is summed over the command's
processes, with shared pages counted once where the system tells (Linux).
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import psutil
from harness import save

LARGE = (2_500, 15_000), (250, 150_000), (12_000, 300)


def measure(words: list, cache: Path) -> dict:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-m", "widesvm", *map(str, words)]
    with TemporaryFile() as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            peak = max(peak, memory(process))
            time.sleep(min(0.1, (time.perf_counter() - start) / 20))
        seconds = time.perf_counter() - start
        log.seek(0)
        return {
            "seconds": seconds,
            "peak_gb": peak / 1e9,
            "status": process.poll(),
            "log": log.read(),
        }


def memory(process: psutil.Process) -> int:
    """Private pages are summed. Libraries and the mapped table are shared, and count once."""
    try:
        usage = [each.memory_info() for each in (process, *process.children(recursive=True))]
    except psutil.Error:  # a process has just ended
        return 0
    shared = [getattr(each, "shared", 0) for each in usage]
    return sum(each.rss for each in usage) - sum(shared) + max(shared)


def write_table(path: Path, samples: int, features: int) -> None:
    """Noise, but for ten genes that differ between the classes by one standard deviation."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print("class", *(f"g{j}" for j in range(features)), sep=",", file=file)
        for label in np.arange(samples) % 2:
            row = rng.normal(8, 1, features)
            row[:10] += label
            np.savetxt(file, row[None], "ab"[label] + ",%.3f" * features)


def main(folder: Path) -> None:
    rows, cache = [], folder / "compiled"

    def record(name: str, data: str, start: str, words: list, refused: bool = False) -> None:
        if start == "cold":
            shutil.rmtree(cache, ignore_errors=True)
        result = measure(words, cache)
        log = result.pop("log").decode()
        if result.pop("status") != int(refused) or (refused and "limit" not in log):
            raise SystemExit(f"{name} on {data}: {log}")
        if words[0] == "select" and not refused:
            summary = json.loads((folder / "out" / "summary.json").read_bytes())
            test = summary["shuffled_labels"]
            result |= {"repeats": summary["repeats"], "refits": test["shuffles"] * test["refitted"]}
        rows.append({"command": name, "data": data, "start": start, **result})

    for start in ("cold", "warm"):  # a new folder each time, or the trials would be reused
        study = ["--out", folder / start, "--trials", 5]
        record("compare --trials 5", "colon", start, ["compare", "colon", *study])

    out = ["--out", folder / "out", "--overwrite"]
    for name, words in {
        "select --method mdsh": ["select", "colon", "--method", "mdsh", *out],
        "predict": ["predict", folder / "out", "colon"],
        "select": ["select", "colon", *out],  # last, so that what it compiles stays for the rest
    }.items():
        for start in ("cold", "warm"):
            record(name, "colon", start, words)
    record("--help", "", "warm", ["--help"])

    table = folder / "table.csv"
    for samples, features in LARGE:
        write_table(table, samples, features)
        record("select", f"{samples} x {features}", "warm", ["select", table, *out])
        record("predict", f"{samples} x {features}", "warm", ["predict", folder / "out", table])
    write_table(table, 25_000, 100)
    words = ["select", table, "--target", "class", *out]
    record("select, refused", "25000 x 100", "warm", words, refused=True)
    save("commands", rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
