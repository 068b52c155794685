"""`report`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ...store.errors import UserError, examples
from ..app import ASK, StoreOption, app
from ..writing import chosen_folder

log = logging.getLogger(__name__)


@app.command(rich_help_panel=ASK)
def report(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The file to write.")],
    study: Annotated[str | None, typer.Option(help="The study. Default: the store's only one.")] = None,
    with_audio: Annotated[
        bool,
        typer.Option("--audio", help="Put the listed voices' audio in the file, for anyone who gets it."),
    ] = False,
    store: StoreOption = None,
) -> None:
    """Write a study's figures and tables to one HTML file that needs no network.

    Example: earwitness report --study pilot --out pilot.html
    """
    from ...api import connect
    from ...api.report import audio, page
    from ...ingest.audio import decoding

    if out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The report is HTML, so --out must end in .html, which {out} does not.")
    answers = connect(chosen_folder(context))
    if study is None:
        studies = answers.view("studies")["study"]
        if len(studies) != 1:
            raise UserError(f"Name a study with --study. This store has {examples(studies, 12) or 'none'}.")
        study = str(studies[0])

    def embedded(utterance_id: int) -> str | None:
        try:
            return page.data_address(audio.flac(answers.folder, utterance_id, decoding), audio.MEDIA_TYPE)
        except UserError as error:
            log.warning("Utterance %d has no play button. %s", utterance_id, error)
            return None

    html = page.report(answers.current_snapshot(), study, embedded if with_audio else None)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(html, encoding="utf-8")
    print(f"Wrote {out}")
