"""Putting a study's sections on one page that needs no other file."""

import base64
import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
import polars.selectors as cs

from ...store.spreadsheet_text import spreadsheet_safe
from .. import deadline, questions
from ..snapshot import Snapshot
from . import drawing, speaker, wording
from .parts import Section
from .sections import agreement, confidence, lineups, listening, lookup, sensitivity, space, voices
from .study import Study

TEMPLATES = Path(__file__).parent / "templates"
SECTIONS = (sensitivity, confidence, agreement, lineups, space, voices, listening, lookup)

# Gives the address of an utterance's sound, or None if it is not to be played.
Sounds = Callable[[int], str | None]


def report(snapshot: Snapshot, name: str, sounds: Sounds | None = None, *, served: bool = False) -> str:
    """A study's report, as HTML. Raises UserError for an unknown study."""
    study = Study(snapshot, name)
    with ThreadPoolExecutor(1) as pool, drawing.styled():
        # The agreement's numbers take as long as all else, so a second thread computes them meanwhile.
        if study.decisions:
            pool.submit(copy_context().run, agreement.prepare, study)
        drawn = {}
        for module in sorted(SECTIONS, key=lambda module: module is agreement):
            deadline.check()
            drawn[module] = module.section(study)
    sections = [drawn[module] for module in SECTIONS if drawn[module].shown]
    lacking = [part for module in SECTIONS if not drawn[module].shown for part in drawn[module].exhibits]
    if any(lacking):
        sections.append(Section("lacking", "What could more data show?", lacking))
    sound = cache(sounds or (lambda _: None))
    return _render("report.html", snapshot, study=study, sections=sections, sound=sound, served=served)


def of_speaker(snapshot: Snapshot, name: str, key: str, corpus: str | None, sounds: Sounds) -> str:
    """A served page on one of a study's speakers. Raises UserError for an unknown or ambiguous name."""
    study = Study(snapshot, name)
    found = speaker.Speaker.named(study, key, corpus)
    sections = speaker.sections(found)
    return _render(
        "speaker.html", snapshot, study=study, speaker=found, sections=sections, sound=sounds, served=True
    )


def index(snapshot: Snapshot) -> str:
    """A served page that links to each study's report."""
    studies = questions.view(snapshot, "studies").to_dicts()
    return _render("index.html", snapshot, studies=studies, served=True)


def data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _csv(frame: pl.DataFrame) -> bytes:
    """The byte-order mark tells Excel that this is UTF-8."""
    return spreadsheet_safe(frame.with_columns(cs.float().round_sig_figs(6))).write_csv().encode("utf-8-sig")


def _render(template: str, snapshot: Snapshot, **values: Any) -> str:
    script = "".join(path.read_text(encoding="utf-8") for path in sorted(TEMPLATES.glob("*.js")))
    return (
        _environment()
        .get_template(template)
        .render(
            published=questions.view(snapshot, "snapshot").row(0, named=True),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            **values,
        )
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data_address": data_address, "csv": _csv, "counted": wording.count}
    return environment
