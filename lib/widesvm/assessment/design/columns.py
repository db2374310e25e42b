"""What the name of a metadata column says that it is."""

import re

import numpy as np
import pandas as pd

from widesvm.assessment.names import position_of

_UNIT = (
    "patient|pat|pt|subject|subj|usubjid|subjid|donor|participant|individual|person|volunteer|pid"
    "|animal|mouse|rat|host|family|twin pair|pair|cell line|(case|sample|specimen)(?= )"
)
_BATCH = (
    "site|run|study|cent(er|re)|hospital|clinic|institution|cohort|lab|laboratory|data ?set|chip"
    "|slide|sentrix|flow ?cell|lane|platform|instrument|scanner|plex"
    "|(scan|run|processing|extraction|hybridi[sz]ation) date"
)
_BEFORE = (
    "sequencing|seq|ms|tmt|extraction|collection|recruitment|recruiting|clinical|study|trial"
    "|host|bcr|unique|tissue source|source"
)
_AFTER = "id|ids|identifier|no|nr|num|number|name|code|barcode|accession|uuid|[0-9]"


def names_a_unit(name: object) -> bool:
    """`patient_id` and `Subject No.` do; `patient age` does not."""
    return _matches(_UNIT, name)


def names_a_batch(name: object) -> bool:
    """`plate`, `RNA batch` and `study_site` do; `plate well` and `tumor site` do not."""
    return _matches(rf"(\w+ )*(batch|plate)|{_BATCH}", name)


def _matches(kinds: str, name: object) -> bool:
    words = " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()
    return bool(re.fullmatch(rf"(({_BEFORE}) )*({kinds})( ?({_AFTER}))*( ch1)?", words))


def find_column(metadata: pd.DataFrame, name: str, option: str) -> pd.Series:
    """The column of that name, in any letter case."""
    if (at := position_of(name, list(metadata))) is not None:
        return metadata.iloc[:, at]
    known = ", ".join(map(repr, metadata.columns[:20])) or "none"
    raise ValueError(f"{option}: no metadata column is called {name!r}. There are: {known}.")


def levels(column: pd.Series) -> np.ndarray:
    """Its values numbered from 0, whatever their letter case; −1 where missing."""
    return pd.factorize(column.map(lambda v: str(v).strip().casefold(), na_action="ignore"))[0]
