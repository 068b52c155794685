"""`demo`: the whole job on synthetic voices and simulated listeners."""

import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ...store.errors import UserError
from ...store.layout import has_database, store_folder
from ...store.tasks import LINEUP, SAME_DIFFERENT, SORT, TASKS
from ..app import START, StoreOption, app
from ..writing import chosen_folder

if TYPE_CHECKING:
    from ...api import Connection

SEED = 7
NOTICE = "Written by `earwitness demo`. The voices are synthetic, and the listeners are simulated.\n"

FURTHER_ANSWERS = {
    "2. How confident are they? (on a scale of 1 to 5)": """
        SELECT task, condition, responses, accuracy, confidence_mean FROM confidence_by_condition
        WHERE study = 'demo' AND confidence_mean IS NOT NULL ORDER BY ALL""",
    '3. Do machines agree? (the rate of "same" against the score of the phonetic model)': f"""
        SELECT task, subset, trials, pearson_r, spearman_rho FROM human_machine_correlation
        WHERE study = 'demo' AND system = 'phonetic' AND measure = 'same_rate'
        AND task IN {[task.name for task in TASKS.values() if task.judges_pairs]} ORDER BY ALL""",
}
NEXT = (
    "serve",
    "report --study demo --out demo.html",
    """query '{ taskPerformance(study: "demo") { nodes { task accuracy chance dPrime } } }'""",
    "sql 'SELECT * FROM system_performance'",
    "run --study demo --preview",
)


@app.command(rich_help_panel=START)
def demo(context: typer.Context, store: StoreOption = None) -> None:
    """Run the whole job offline, on synthetic voices and simulated listeners, and print the three answers.

    Its input files go to the folder earwitness-demo, beside the store.

    Example: earwitness demo --store demo-store
    """
    from ...api import connect
    from ...ingest.demo import listeners, voices

    folder = chosen_folder(context)
    inputs = folder.parent / "earwitness-demo"
    _refuse_to_mix(folder, inputs)
    inputs.mkdir(parents=True, exist_ok=True)
    (inputs / "README.txt").write_text(NOTICE, encoding="utf-8")

    speakers = voices.cast(SEED)
    print(f"Synthesising {len(speakers)} voices in {inputs}", file=sys.stderr)
    voices.write_corpus(inputs, speakers, SEED)
    corpus, study, model = ("--corpus", "demo"), ("--study", "demo"), ("--model", "phonetic")
    _run(folder, "ingest", "speakers", inputs / "speakers.csv", *corpus)
    _run(folder, "ingest", "corpus", inputs / "voices", *corpus)
    _run(folder, "measure", *corpus)
    _run(folder, "embed", *corpus, *model)
    _run(folder, "twins", *corpus, *model)
    targets = [word for sex in "fm" for number in (1, 3, 5, 7) for word in ("--target", f"{sex}{number:02}")]
    for task in (SAME_DIFFERENT.name, LINEUP.name, SORT.name):
        _run(folder, "design", task.replace("_", "-"), *corpus, *study, *model, *targets)
    _run(folder, "score", *study, *model)

    print(f"\nSimulating {listeners.LISTENERS} listeners on each task", file=sys.stderr)
    answers = connect(folder)
    files = listeners.write_answers(inputs, speakers, answers.view("trials", study="demo"), SEED)
    for file, mapping in files.items():
        _run(folder, "ingest", "responses", file, *study, *(["--mapping", mapping] if mapping else []))
    _run(folder, "ingest", "listeners", inputs / "listeners.csv", *study)
    _conclude(answers)


def _refuse_to_mix(folder: Path, inputs: Path) -> None:
    """Simulated data must not end up among real data."""
    from ...api import connect

    notice = inputs / "README.txt"
    ours = notice.is_file() and notice.read_bytes().strip() == NOTICE.strip().encode()
    if inputs.exists() and any(inputs.iterdir()) and not ours:
        raise UserError(f"The demo writes its inputs to {inputs}, which holds other files. Move them first.")
    if has_database(folder):
        answers = connect(folder)
        begun = answers.view("speakers", where=["corpus=demo", "variety=synthetic"]).height
        if answers.view("batches").height and not begun:
            raise UserError(
                f"The store in {folder} holds other data. Give the demo its own: --store demo-store"
            )


def _run(folder: Path, *arguments: object) -> None:
    from ..main import run

    words = [str(argument) for argument in arguments]
    print(f"\n$ earwitness {shlex.join(words)}", file=sys.stderr)
    with redirect_stdout(sys.stderr):
        if status := run(["--store", str(folder), *words]):
            raise typer.Exit(status)


def _conclude(answers: "Connection") -> None:
    from ..tables import show

    print(
        "\nThe voices are synthetic and the listeners are simulated, so these figures say nothing of people."
    )
    print("\n1. Whose voices do listeners tell apart? (same/different, from the lowest pooled sensitivity)\n")
    pairs = {"study": "demo", "task": SAME_DIFFERENT.name}
    ranked = answers.speaker_ranking(**pairs).sort("pooled", "speaker")
    rates = answers.view("speaker_sensitivity", **pairs).select(
        "speaker", "sensitivity", "specificity", "d_prime"
    )
    show(ranked.select("speaker", "^pooled.*$").join(rates, on="speaker", maintain_order="left"), digits=2)
    for question, query in FURTHER_ANSWERS.items():
        print(f"\n{question}\n")
        show(answers.sql(query), digits=2)
    # Outside an activated environment, only the path by which this was started will work.
    program = shlex.quote(sys.argv[0]) if Path(sys.argv[0]).stem == "earwitness" else "earwitness"
    where = "" if answers.folder == store_folder() else f" --store {shlex.quote(str(answers.folder))}"
    print("\nTry next:\n")
    for command in NEXT:
        print(f"  {program}{where} {command}")
