"""Time and peak memory of the commands, each in a new process, on all cores.

    python benchmarks/commands.py [LIB]

LIB is the lib/ of another release, to run beside this one. A cold run starts with no compiled
code, as after installing. Memory is summed over the command's processes, with shared pages counted
once where the system tells (Linux).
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

TABLES = (250, 2_000, 50), (2_500, 15_000, 2), (250, 150_000, 2), (12_000, 300, 2)


def measure(words: list, cache: Path, lib: str) -> dict:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": lib}
    command = [sys.executable, "-m", "widesvm", *map(str, words)]
    with TemporaryFile() as log:
        start, peak, before = time.perf_counter(), 0, sum(os.times()[2:4])
        process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            peak = max(peak, memory(process))
            time.sleep(min(0.1, (time.perf_counter() - start) / 20))
        seconds = time.perf_counter() - start
        log.seek(0)
        return {
            "seconds": seconds,
            "cpu_seconds": sum(os.times()[2:4]) - before,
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


def write_table(path: Path, samples: int, features: int, classes: int = 2, seed: int = 0) -> None:
    """Noise, but for ten genes in each class that are higher by one standard deviation."""
    rng = np.random.default_rng(seed)
    with path.open("w") as file:
        print("class", *(f"g{j}" for j in range(features)), sep=",", file=file)
        for label in np.arange(samples) % classes:
            row = rng.normal(8, 1, features)
            row[10 * label : 10 * label + 10] += label > 0
            np.savetxt(file, row[None], f"c{label}" + ",%.3f" * features)


def main(folder: Path, releases: dict[str, str]) -> None:
    rows = []

    def record(name: str, data: str, start: str, *words: object, refused: bool = False) -> None:
        """OUT in `words` is each release's own folder."""
        for release, lib in list(releases.items())[: 1 if name == "validate" else None]:
            cache, out = folder / f"{release} compiled", folder / release
            if start == "cold":
                shutil.rmtree(cache, ignore_errors=True)
            result = measure([str(word).replace("OUT", str(out)) for word in words], cache, lib)
            log = result.pop("log").decode()
            if result.pop("status") != int(refused) or (refused and "limit" not in log):
                raise SystemExit(f"{name} on {data}: {log}")
            if words[0] == "select" and not refused:
                summary = json.loads((out / "summary.json").read_bytes())
                test = summary["shuffled_labels"]
                result["repeats"] = summary["repeats"]
                result["refits"] = test["shuffles"] * test["refitted"]
            rows.append(
                {"command": name, "data": data, "start": start, "release": release, **result}
            )
            print(*rows[-1].values(), file=sys.stderr)

    out = "--out", "OUT", "--overwrite"
    for start in ("cold", "warm"):
        record("select", "colon", start, "select", "colon", *out)
    for start in ("first", "warm"):  # the first compiles what the other methods need
        study = "--out", f"OUT {start}", "--trials", 5  # a new folder, or trials would be reused
        record("compare --trials 5", "colon", start, "compare", "colon", *study)
    record("predict", "colon", "warm", "predict", "OUT", "colon")
    record("select --method mdsh", "colon", "warm", "select", "colon", "--method", "mdsh", *out)
    record("--help", "", "warm", "--help")

    table, other = folder / "table.csv", folder / "other.csv"
    for samples, features, classes in TABLES:
        write_table(table, samples, features, classes)
        write_table(other, 100, features, classes, seed=1)
        data = f"{samples} x {features}" + f", {classes} classes" * (classes > 2)
        record("select", data, "warm", "select", table, *out)
        record("predict", data, "warm", "predict", "OUT", table)
        record("validate", data, "warm", "validate", "OUT", other, "--out", "OUT 2", "--overwrite")
    write_table(table, 25_000, 100)
    words = "select", table, "--target", "class", *out
    record("select, refused", "25000 x 100", "warm", *words, refused=True)
    save("commands", rows)


if __name__ == "__main__":
    libs = [str(Path(__file__).parents[1] / "lib"), *sys.argv[1:]]
    with TemporaryDirectory() as scratch:
        main(Path(scratch), dict(zip(("this", "other"), libs, strict=False)))
