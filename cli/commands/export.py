"""`export view`, `table`, `embeddings` and `kaldi`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...store.errors import UserError
from ..app import StoreOption, WhereOption, export
from ..writing import chosen_folder, open_store

if TYPE_CHECKING:
    from ...api.snapshot import Snapshot

TableFile = Annotated[Path, typer.Option("--out", metavar="FILE", help="A .csv, .tsv or .parquet file.")]
Study = Annotated[str | None, typer.Option("--study", metavar="S", help="The study.")]
Corpus = Annotated[str | None, typer.Option("--corpus", metavar="C", help="The corpus.")]
System = Annotated[str | None, typer.Option("--system", metavar="Y", help="The system that gave the scores.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a file that is already there.")]


@export.command("view")
def view_command(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A view, or a stored table such as raw.response.")],
    out: TableFile,
    study: Study = None,
    corpus: Corpus = None,
    system: System = None,
    where: WhereOption = None,
    overwrite: Overwrite = False,
    store: StoreOption = None,
) -> None:
    """Write any view as CSV or Parquet.

    Example: earwitness export view speaker_sensitivity --study pilot --out sensitivity.csv
    """
    from ...api.export.files import TABLE_FORMATS, require_free, write_frame
    from ...api.export.views import view_frame

    require_free(out, TABLE_FORMATS, overwrite=overwrite)
    frame = view_frame(_snapshot(context), name, {"study": study, "corpus": corpus, "system": system}, where)
    write_frame(frame, out)
    print(f"{out}: {frame.height:,} rows")


@export.command("table")
def table_command(
    context: typer.Context,
    name: Annotated[
        Literal["corpus", "speakers", "enrolments", "listeners", "trials", "responses", "scores"],
        typer.Argument(help="The kind of table."),
    ],
    out: TableFile,
    study: Study = None,
    corpus: Corpus = None,
    system: System = None,
    with_excluded: Annotated[
        bool, typer.Option("--with-excluded", help="Also write the responses of excluded listeners.")
    ] = False,
    overwrite: Overwrite = False,
    store: StoreOption = None,
) -> None:
    """Write a standard table, which `ingest` loads back.

    Example: earwitness export table responses --study pilot --out responses.csv
    """
    from ...api.export.files import TABLE_FORMATS, require_free, write_frame
    from ...api.export.tables import OF_A_CORPUS, standard_table

    needed = ["--corpus"] if name in OF_A_CORPUS else ["--study", "--system"][: 1 + (name == "scores")]
    given = {"--corpus": corpus, "--study": study, "--system": system}
    if [option for option, value in given.items() if value] != needed:
        raise UserError(f"The {name} table takes {' and '.join(needed)}, and no other filter.")
    require_free(out, TABLE_FORMATS, overwrite=overwrite)
    snapshot = _snapshot(context)
    options = {"scores": {"system": system}, "responses": {"with_excluded": with_excluded}}.get(name, {})
    frame = standard_table(snapshot, name, corpus or study or "", **options)
    write_frame(frame, out)
    print(f"{out}: {frame.height:,} rows")
    loading = ["earwitness", "ingest", name, str(out), *(str(w) for o in needed for w in (o, given[o]))]
    print(f"To load it: {shlex.join([*loading, *_settings(snapshot, name, study, system)])}")


@export.command("embeddings")
def embeddings_command(
    context: typer.Context,
    corpus: Annotated[str, typer.Option(metavar="C", help="The corpus.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .npz, .ark or .parquet file.")],
    model: Annotated[str, typer.Option(metavar="M", help="The model whose vectors are written.")] = "ecapa",
    enrolments: Annotated[
        bool, typer.Option("--enrolments", help="Write the enrolments' vectors, not the utterances'.")
    ] = False,
    overwrite: Overwrite = False,
    store: StoreOption = None,
) -> None:
    """Write a corpus's vectors as NPZ, a Kaldi ark with its scp, or Parquet.

    Example: earwitness export embeddings --corpus voices --model ecapa --out vectors.npz
    """
    from ...api.export.embeddings import export_embeddings

    count = export_embeddings(
        open_store(context), corpus, model, out, enrolments=enrolments, overwrite=overwrite
    )
    print(f"{out}: {count:,} vectors")


@export.command("kaldi")
def kaldi_command(
    context: typer.Context,
    study: Annotated[str, typer.Option(metavar="S", help="The study.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for `trials` and `scores`.")],
    system: System = None,
    overwrite: Overwrite = False,
    store: StoreOption = None,
) -> None:
    """Write a study's pair trials, and a system's scores, as Kaldi lists.

    Example: earwitness export kaldi --study pilot --system ecapa --out lists
    """
    from ...api.export.kaldi import export_lists

    listed = export_lists(_snapshot(context), study, system, out, overwrite)
    for path, lines in listed.lines.items():
        print(f"{path}: {lines:,} lines")
    for reason, count in listed.left_out.items():
        if count:
            print(f"  left out {count:,}: {reason}")


def _snapshot(context: typer.Context) -> "Snapshot":
    from ...api import connect

    return connect(chosen_folder(context)).current_snapshot()


def _settings(snapshot: "Snapshot", name: str, study: str | None, system: str | None) -> list[str]:
    """The options that state what a table does not hold: its scales, and its study's question."""
    from ...store.quoting import literal

    if name == "scores":
        scale = snapshot.frame(f"SELECT scale FROM raw.system WHERE name = {literal(system or '')}").item()
        return [f"--scale={scale}"]
    if name != "responses":
        return []
    row = snapshot.frame(f"SELECT * FROM raw.study WHERE name = {literal(study or '')}").row(0, named=True)
    stated = (scale for scale in ("confidence", "rating") if row[f"{scale}_min"] is not None)
    scales = [f"--{scale}-scale={row[f'{scale}_min']:g}:{row[f'{scale}_max']:g}" for scale in stated]
    return scales + ([f"--question={row['question']}"] if row["question"] else [])
