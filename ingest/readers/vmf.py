"""VOCALISE's voice model files: for one recording, a vector from each session that has been run on it."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...store.errors import UserError, examples
from .ark import Vector
from .text import read_bytes


def read_vmf(path: Path, model: str) -> tuple[str, Vector]:
    """The recording's name and its vector: the only one, or that of the session with `model` in its name.

    Raises UserError if the file is damaged, or leaves the choice open.
    """
    try:
        entries = ElementTree.fromstring(read_bytes(path)).findall("VoiceModelFile")
        sessions = [entry.get("SessionFileName", "").removesuffix(".xmlsession") for entry in entries]
        chosen = [e for e, name in zip(entries, sessions, strict=True) if model.lower() in name.lower()]
        if len(entries) > 1 and len(chosen) != 1:
            raise UserError(
                f"{path} has vectors from several VOCALISE sessions: {examples(sessions)}. Give --model a "
                "name that is part of just one of these."
            )
        numbers = (chosen or entries)[0].findtext("VoiceModel", "").split(",")
        return path.stem, np.array(numbers, dtype=np.float64)
    except (ElementTree.ParseError, IndexError, ValueError):
        raise UserError(f"{path} is not a VOCALISE voice model with a vector, or it is cut off.") from None
