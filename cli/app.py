"""The command groups, and the options that many commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

# Headings in `earwitness --help`.
START, LOAD, COMPUTE, ASK, MAINTAIN = "Start", "Load", "Compute and design", "Ask", "Look after a store"
_ORDER_OF_WORK = [
    *("demo", "init", "status", "inspect", "ingest"),
    *("corpus", "speakers", "embeddings", "trials", "responses", "listeners", "scores"),
    *("measure", "embed", "train", "score", "calibrate", "twins", "design", "power", "run", "progress"),
    *("report", "serve", "query", "sql", "export"),
    *("exclude", "undo", "forget"),
]


class _InOrderOfWork(TyperGroup):
    """Lists its commands in that order, and any others after them. The headings follow the commands."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in dict.fromkeys([*_ORDER_OF_WORK, *self.commands]) if name in self.commands]


app = typer.Typer(
    name="earwitness",
    cls=_InOrderOfWork,
    help="A research data store for voice identity: listeners, speaker verification, and how they compare.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _group(name: str, about: str, panel: str) -> typer.Typer:
    group = typer.Typer(help=about, no_args_is_help=True, cls=_InOrderOfWork)
    app.add_typer(group, name=name, rich_help_panel=panel)
    return group


ingest = _group("ingest", "Load corpora, speakers, embeddings, trials, responses and scores.", LOAD)
train = _group("train", "Fit a back end to a corpus or to listeners, or train a speaker network.", COMPUTE)
design = _group("design", "Make a study's trials from the stored corpora.", COMPUTE)
export = _group("export", "Write views, embeddings, lists or a ready experiment to files.", ASK)


def _state_encoding(context: typer.Context, name: str | None) -> str | None:
    if name:
        from ..ingest.readers.text import stated_encoding

        context.with_resource(stated_encoding(name))
    return name


EncodingOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", callback=_state_encoding, help="Of text that is not UTF-8, such as cp1252."),
]
InsteadOfOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE",
        help="A loaded file of which this is a corrected version. The rows that only it supplied go.",
    ),
]
KeepBothOption = Annotated[
    bool, typer.Option("--keep-both", help="This only adds to a loaded file that it resembles.")
]
StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store",
        metavar="DIR",
        help="The store's folder. Default: EARWITNESS_STORE, else ./earwitness-store.",
    ),
]
MappingOption = Annotated[
    Path | None,
    typer.Option("--mapping", metavar="FILE", help="A TOML file that names the file's own columns."),
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be stored, and store nothing.")
]
ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Overwrite stored rows that these contradict. `undo` restores them.")
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="FILTER", help="Use only what passes, as in split=train or 'snr>18'."),
]
