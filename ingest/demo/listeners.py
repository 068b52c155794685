"""The files that the demo's simulated listeners leave behind."""

from pathlib import Path

import polars as pl

from ..designs.simulated_listener import Listener
from ..designs.tasks import pieces
from .voices import Voice

LISTENERS = 24


def write_answers(
    folder: Path, voices: list[Voice], trials: pl.DataFrame, seed: int
) -> dict[Path, Path | None]:
    """Answer the rows of the `trials` view, and return each task's file with its mapping, if it needs one."""
    traits = {voice.key: voice.traits for voice in voices}
    listeners = [Listener(number, traits, seed) for number in range(1, LISTENERS + 1)]
    pl.DataFrame([{"listener": each.key, "group": each.group} for each in listeners]).write_csv(
        folder / "listeners.csv"
    )
    written: dict[Path, Path | None] = {}
    for task in trials["task"].unique(maintain_order=True):
        own, heard = pieces(task), trials.filter(task=task).to_dicts()
        file = folder / own.simulated_file
        rows = [
            row for each in listeners for trial in enumerate(heard, 1) for row in own.simulate(each, *trial)
        ]
        pl.DataFrame(rows).write_csv(file)
        written[file] = mapping = file.with_suffix(".toml") if own.simulated_mapping else None
        if mapping and own.simulated_mapping:
            mapping.write_text(own.simulated_mapping, encoding="utf-8")
    return written
