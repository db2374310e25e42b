"""Finished trials on disk, a JSON file each, so that an interrupted study loses none of them."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from widesvm.io.atomic import replacing
from widesvm.study.trial import Trial

FORMAT = 1


class TrialStore:
    """Trials by fingerprint. Several processes may share one folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self.folder.mkdir(parents=True, exist_ok=True)
        if not os.access(self.folder, os.W_OK):
            raise PermissionError(f"Trials cannot be stored in {self.folder}: it is read-only.")

    def get(self, key: str) -> Trial | None:
        """None if the trial is absent or its file is damaged: either way it must run again."""
        try:
            record = json.loads((self.folder / f"{key}.json").read_bytes())
            if record["format"] != FORMAT or record["key"] != key:
                return None
            return Trial(
                record["metrics"],
                unpack(bytes.fromhex(record["support"]), record["width"]),
                pd.DataFrame(record["curve"]),
                np.array(record["predicted"]),
                None if record["scores"] is None else np.array(record["scores"]),
            )
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def put(self, key: str, trial: Trial) -> None:
        record = {
            "format": FORMAT,
            "key": key,
            "metrics": trial.metrics,
            "width": len(trial.support),
            "support": pack(trial.support).hex(),
            "curve": trial.curve.to_dict("list"),
            "predicted": trial.predicted.tolist(),
            "scores": None if trial.scores is None else trial.scores.tolist(),
        }
        with replacing(self.folder / f"{key}.json") as draft:
            draft.write_bytes(json.dumps(record, default=str).encode())


def pack(mask: np.ndarray) -> bytes:
    return np.packbits(mask).tobytes()


def unpack(packed: bytes, width: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=width).astype(bool)
