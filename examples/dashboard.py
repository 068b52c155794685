"""A live dashboard that reads only a store's analytics.duckdb, and needs no earwitness.

    pip install marimo altair duckdb polars pyarrow
    marimo run --token examples/dashboard.py -- --store earwitness-store

marimo sends no telemetry, and `marimo run` checks for no updates.
"""

import marimo

app = marimo.App(width="medium", app_title="earwitness dashboard")

with app.setup:
    import os
    from pathlib import Path

    import altair as alt
    import duckdb
    import marimo as mo

    MOST_SPEAKERS = 25
    COLOURS = alt.Scale(range=["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"])


@app.cell
def _():
    folder = mo.cli_args().get("store") or os.environ.get("EARWITNESS_STORE") or "earwitness-store"
    path = Path(str(folder)).expanduser() / "analytics.duckdb"
    mo.stop(
        not path.is_file(), mo.md("There is no `analytics.duckdb` here. Name a store with `-- --store DIR`.")
    )
    file = mo.watch.file(path)  # every cell that uses this runs again when the file is replaced
    remembered = {}  # the choices, which outlive a refresh
    return file, remembered


@app.cell
def _(file):
    # A new in-memory instance sees the new file. Connecting to the path could hand back the old one.
    snapshot = duckdb.connect()
    _quoted = os.fspath(file).replace("'", "''")
    snapshot.execute(f"ATTACH '{_quoted}' AS analytics (READ_ONLY); USE analytics")

    def ask(sql, **parameters):
        return snapshot.sql(sql, params=parameters).pl()

    return (ask,)


@app.cell
def _(remembered):
    def choice(label, options):
        last = remembered.get(label)
        return mo.ui.dropdown(
            options,
            value=last if last in options else next(iter(options), None),
            allow_select_none=not options,
            label=label,
            on_change=lambda value: remembered.update({label: value}),
        )

    return (choice,)


@app.cell
def _(ask, choice):
    _studies = ask("SELECT study FROM studies ORDER BY study")["study"].to_list()
    mo.stop(not _studies, mo.md("This store has no study yet."))
    study = choice("Study", _studies)
    return (study,)


@app.cell
def _(ask, choice, study):
    _tasks = "SELECT task FROM task_performance WHERE study = $study ORDER BY task = $first DESC, task"
    task = choice("Task", ask(_tasks, study=study.value, first="same_different")["task"].to_list())
    return (task,)


@app.cell
def _(ask, study, task):
    def rows(view, rest=""):
        sql = f"SELECT * FROM {view} WHERE study = $study AND task = $task {rest}"
        return ask(sql, study=study.value, task=task.value)

    _generation, _published = ask("SELECT generation, published_at FROM snapshot").row(0)
    _sizes = ask("SELECT * FROM studies WHERE study = $study", study=study.value).row(0, named=True)
    _stats = []
    for _size in ("listener", "response"):
        _apart = {kind: _sizes.get(f"{kind}_{_size}_count") for kind in ("excluded", "catch")}
        _note = ", ".join(f"{count:,} {kind}" for kind, count in _apart.items() if count)
        _stats.append(
            mo.stat(f"{_sizes[f'included_{_size}_count']:,}", f"{_size.title()}s", _note and f"and {_note}")
        )
    # With one kind of truth, giving one answer throughout would be always right. Likeness has neither kind.
    _both = "AND target_responses > 0 AND nontarget_responses > 0"
    for _task in rows("task_performance", _both).iter_rows(named=True):
        _stats.append(mo.stat(f"{_task['accuracy']:.1%}", "Accuracy", f"chance is {_task['chance']:.0%}"))
    mo.vstack(
        [
            mo.md(
                f"# Listening studies\nSnapshot {_generation}, published {_published:%Y-%m-%d %H:%M:%S} UTC"
            ),
            mo.hstack([study, task], justify="start", wrap=True, gap=2),
            mo.hstack(_stats, justify="start", wrap=True),
        ]
    )
    return (rows,)


@app.function
def headed(title, about, chart):
    # The menu's "Open in Vega Editor" would send the data to another site.
    menu = {"embedOptions": {"actions": {"editor": False, "source": False, "compiled": False}}}
    chart = chart.properties(width="container", usermeta=menu).configure_legend(orient="bottom", title=None)
    return mo.vstack([mo.md(f"## {title}\n{about}"), chart.configure_view(stroke=None)])


@app.cell
def _(rows):
    _speakers = rows("speaker_sensitivity", "AND accuracy IS NOT NULL ORDER BY d_prime NULLS LAST, accuracy")
    mo.stop(_speakers.is_empty())
    _rate = alt.X(scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format="%", tickCount=5), type="quantitative")
    _details = ["corpus", "speaker", "hits", "target_responses", "correct_rejections", "nontarget_responses"]
    _chart = alt.Chart(_speakers.select(*_details, "sensitivity", "specificity")).encode(tooltip=_details)
    if _speakers.height <= MOST_SPEAKERS:
        _name = (
            "datum.speaker" if _speakers["corpus"].n_unique() == 1 else "datum.corpus + ': ' + datum.speaker"
        )
        _chart = _chart.transform_calculate(name=_name).transform_fold(["sensitivity", "specificity"])
        _chart = _chart.encode(
            x=_rate.copy().title("Correct decisions").field("value"),
            y=alt.Y("name:N", sort=None, title=None),
            color=alt.Color("key:N", scale=COLOURS),
        )
    else:
        _chart = _chart.encode(
            x=_rate.copy().title("Sensitivity").field("sensitivity"),
            y=alt.Y("specificity:Q", axis=alt.Axis(format="%"), title="Specificity"),
        )
    headed(
        "Whose voices do listeners tell apart?",
        f"{_speakers.height:,} speakers. Point at one for its counts.",
        _chart.mark_circle(size=70, opacity=0.9 if _speakers.height <= MOST_SPEAKERS else 0.3),
    )
    return


@app.cell
def _(rows):
    _conditions = rows("confidence_by_condition", "AND coalesce(confidence_mean, rating_mean) IS NOT NULL")
    mo.stop(_conditions.is_empty())
    _scale = "confidence" if _conditions["confidence_mean"].count() else "rating"
    headed(
        "How confident are they?" if _scale == "confidence" else "How alike do they find the voices?",
        f"{_conditions[f'{_scale}_responses'].sum():,} responses with a {_scale}.",
        alt.Chart(_conditions)
        .mark_bar(color="#0072b2")
        .encode(
            x=alt.X(f"{_scale}_mean:Q", title=f"Mean {_scale}"),
            y=alt.Y("condition:N", title=None),
            tooltip=["condition", f"{_scale}_responses", alt.Tooltip("accuracy", format=".1%")],
        ),
    )
    return


@app.cell
def _(rows):
    _correlations = rows("human_machine_correlation", "AND pearson_r IS NOT NULL")
    mo.stop(_correlations.is_empty())
    headed(
        "Do machines agree?",
        "Each measure of the listeners against a system's score, over all trials or within one truth.",
        alt.Chart(_correlations)
        .mark_point(size=70, filled=True, opacity=0.9)
        .encode(
            x=alt.X("pearson_r:Q", scale=alt.Scale(domain=[-1, 1]), title="Pearson's r"),
            y=alt.Y("measure:N", title=None),
            color=alt.Color("subset:N", scale=COLOURS),
            shape="system:N",
            tooltip=["system", "measure", "subset", "trials", alt.Tooltip("pearson_r", format=".2f")],
        ),
    )
    return


@app.cell
def _(ask, study):
    _systems = ask(
        "SELECT system, targets, nontargets, round(eer, 4) AS eer, round(min_dcf, 4) AS min_dcf, "
        "spoofs, round(spoof_eer, 4) AS spoof_eer FROM system_performance WHERE study = $study ORDER BY eer",
        study=study.value,
    )
    mo.stop(_systems.is_empty())
    _systems = _systems if _systems["spoofs"].sum() else _systems.drop("spoofs", "spoof_eer")
    _table = mo.ui.table(_systems, selection=None, show_data_types=False, show_download=False)
    mo.vstack([mo.md("## How well do the systems verify speakers?"), _table])
    return


if __name__ == "__main__":
    app.run()
