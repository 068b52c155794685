"""A live dashboard that reads only a store's analytics.duckdb, and needs no earwitness.

    pip install marimo altair duckdb polars pyarrow
    marimo run --token examples/dashboard.py -- --store earwitness-store

marimo sends no telemetry, and `marimo run` checks for no updates.
"""

import marimo

app = marimo.App(width="medium", app_title="earwitness dashboard")

with app.setup:
    import os
    import shlex
    import textwrap
    from html import escape
    from pathlib import Path

    import altair as alt
    import duckdb
    import marimo as mo
    import polars as pl

    MOST_NAMED = 25
    ROWS_SHOWN = 15
    COLOURS = alt.Scale(range=["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"])
    BLUE = "#0072b2"


@app.function
def note(title, why, *command):
    """Why a part has nothing to show, and what to run. Names go in as text, and never as Markdown."""
    code = f"<p><code>{escape(shlex.join(['earwitness', *command]))}</code></p>" if command else ""
    return mo.vstack([mo.md(f"## {title}"), mo.Html(f"<p>{escape(why)}</p>{code}")])


@app.function
def headed(title, about, chart):
    # The menu's "Open in Vega Editor" would send the data to another site.
    menu = {"embedOptions": {"actions": {"editor": False, "source": False, "compiled": False}}}
    chart = chart.properties(width="container", usermeta=menu).configure_legend(orient="bottom", title=None)
    return mo.vstack([note(title, about), chart.configure_view(stroke=None)])


@app.function
def named_rows(frame, column):
    """A chart with a row for each name. A long name takes several lines, since cut names can look alike."""
    lines = [textwrap.wrap(name, 20) for name in frame[column]]
    axis = alt.Axis(labelExpr="split(datum.label, '\\n')", labelLimit=0, grid=True)
    chart = alt.Chart(frame.with_columns(label=pl.Series(["\n".join(each) for each in lines])))
    chart = chart.encode(y=alt.Y("label:N", sort=None, title=None, axis=axis))
    return chart.properties(height=alt.Step(10 + 13 * max(map(len, lines))))


@app.function
def table(columns):
    """Columns of text under their headings, narrow enough for a phone. An empty column is left out."""
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    rows = (
        "".join(f"<{tag}>{escape(cell or '–')}</{tag}>" for cell in row)
        for tag, row in [("th", columns), *(("td", row) for row in zip(*columns.values(), strict=True))]
    )
    return mo.Html(f"<table class='numbers'><tr>{'</tr><tr>'.join(rows)}</tr></table>")


@app.function
def shown(values, pattern):
    return [None if value is None else format(value, pattern) for value in values]


@app.cell
def _():
    mo.Html(
        """<style>
        .numbers { width: 100%; max-width: 44rem; font-size: min(0.875rem, 3.1vw); }
        .numbers :is(th, td) { padding: 0.4em; border-bottom: 1px solid #dde1e5; text-align: right; }
        .numbers td { white-space: pre; }
        .numbers :is(th, td):first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; }
        </style>"""
    )
    return


@app.cell
def _():
    folder = str(mo.cli_args().get("store") or os.environ.get("EARWITNESS_STORE") or "earwitness-store")
    path = Path(folder).expanduser() / "analytics.duckdb"
    remembered = {}  # the choices, which outlive a refresh
    file = mo.watch.file(path)  # every cell that uses this runs again when the file is replaced
    return file, folder, remembered


@app.cell
def _(file, folder):
    _why = "This folder has no analytics.duckdb. Name a store with “-- --store DIR”, or let it publish one."
    mo.stop(not Path(file).is_file(), note("No snapshot", _why, "status", "--store", folder))
    # A new in-memory instance sees the new file. Connecting to the path could hand back the old one.
    snapshot = duckdb.connect()

    def ask(sql, **parameters):
        try:
            return snapshot.sql(sql, params=parameters).pl()
        except duckdb.Error as error:
            why = f"{str(error).splitlines()[0]} Move the file away, and let the store publish a new one."
            raise mo.MarimoStopError(note("Unreadable snapshot", why, "status", "--store", folder)) from None

    _quoted = os.fspath(file).replace("'", "''")
    _ = ask(f"ATTACH '{_quoted}' AS analytics (READ_ONLY); USE analytics; FROM snapshot")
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
    _load = ("ingest", "responses", "ANSWERS.csv", "--study", "NAME")
    mo.stop(not _studies, note("No study yet", "Load some listeners' answers.", *_load))
    study = choice("Study", _studies)
    return (study,)


@app.cell
def _(ask, choice, study):
    sizes = ask(
        """SELECT task, count(DISTINCT listener) FILTER (NOT excluded) AS listeners,
            count(DISTINCT listener) FILTER (excluded) AS excluded_listeners,
            count(*) FILTER (NOT excluded AND NOT catch) AS responses,
            count(*) FILTER (excluded) AS excluded_responses,
            count(*) FILTER (NOT excluded AND catch) AS catch_responses
        FROM all_responses WHERE study = $study GROUP BY task ORDER BY task = 'same_different' DESC, task""",
        study=study.value,
    )
    task = choice("Task", sizes["task"].to_list())
    return sizes, task


@app.cell
def _(ask, sizes, study, task):
    def rows(view, rest=""):
        sql = f"SELECT * FROM {view} WHERE study = $study AND task = $task {rest}"
        return ask(sql, study=study.value, task=task.value)

    def without_speakers(title):
        sql = "SELECT min(corpus_a) FROM trials WHERE study = $study"
        if corpus := ask(sql, study=study.value).item():
            why = "This needs trials of known speakers. Load a table of each utterance and its speaker."
            return note(title, why, "ingest", "corpus", "UTTERANCES.csv", "--corpus", corpus)
        return note(
            title, "This needs trials of known speakers. Load answers that name them.", *load[:-1], "NEW"
        )

    load = ("ingest", "responses", "ANSWERS.csv", "--study", study.value)
    _generation, _published = ask("SELECT generation, published_at FROM snapshot").row(0)
    _sizes, _stats = sizes.rows_by_key("task", named=True, unique=True).get(task.value, {}), []
    for _size in ("listeners", "responses"):
        _apart = {kind: _sizes.get(f"{kind}_{_size}") for kind in ("excluded", "catch")}
        _note = ", ".join(f"{count:,} {kind}" for kind, count in _apart.items() if count)
        _stats.append(mo.stat(f"{_sizes.get(_size, 0):,}", _size.title(), _note and f"and {_note}"))
    # With one kind of truth, one answer throughout would be always right, unless a voice must be picked.
    _both = "AND target_responses > 0 AND (nontarget_responses > 0 OR task = 'odd_one_out')"
    for _task in rows("task_performance", _both).iter_rows(named=True):
        _decisions = _task["target_responses"] + _task["nontarget_responses"]
        _unit = "pairs in them" if task.value == "sort" else "responses"
        _note = f"of {_decisions:,} {_unit}; chance is {_task['chance']:.0%}"
        _stats.append(mo.stat(f"{_task['accuracy']:.1%}", "Accuracy", _note))
    _whole = ask("FROM studies WHERE study = $study", study=study.value).row(0, named=True)
    _in_all = (
        "Listeners in all tasks: {included_listener_count:,}, and {excluded_listener_count:,} excluded. "
        "Responses: {included_response_count:,}, and {excluded_response_count:,} excluded."
    )
    mo.vstack(
        [
            mo.md(
                f"# Listening studies\nSnapshot {_generation}, published {_published:%Y-%m-%d %H:%M:%S} UTC"
            ),
            mo.hstack([study, task], justify="start", wrap=True, gap=2),
            mo.hstack(_stats, justify="start", wrap=True),
            mo.md(_in_all.format(**_whole) if sizes.height > 1 else ""),
        ]
    )
    return load, rows, without_speakers


@app.cell
def _(rows):
    # Foils and the voices of a study of likeness have no rates, but each is more or less like the others.
    _pairs = rows("voice_likeness")
    _sides = [_pairs.select("likeness", corpus=f"corpus_{side}", speaker=f"speaker_{side}") for side in "ab"]
    _likeness = pl.concat(_sides).group_by("corpus", "speaker").mean()
    speakers = rows("speaker_sensitivity").join(_likeness, ["corpus", "speaker"], "full", coalesce=True)
    _name = pl.format("{} ({})", "speaker", "corpus") if speakers["corpus"].n_unique() > 1 else "speaker"
    speakers = speakers.with_columns(name=_name).sort("d_prime", "accuracy", "name", nulls_last=True)
    return (speakers,)


@app.cell
def _(load, rows, speakers, without_speakers):
    _title, _rated = "Whose voices do listeners tell apart?", speakers.drop_nulls("accuracy")
    mo.stop(rows("task_performance").is_empty(), note(_title, "No listener's answer counts yet.", *load))
    mo.stop(
        _rated.is_empty() and rows("trials", "AND question = 'likeness' LIMIT 1").height > 0,
        note(_title, "Listeners were asked how alike the voices are, which is neither right nor wrong."),
    )
    if _rated.is_empty():
        mo.stop(True, without_speakers(_title))
    _rate = {"scale": alt.Scale(domain=[0, 1]), "axis": alt.Axis(format="%", tickCount=5)}
    _details = ["name", "hits", "target_responses", "correct_rejections", "nontarget_responses"]
    _rated = _rated.select(*_details, "sensitivity", "specificity")
    _both = _rated.drop_nulls()
    if _rated.height <= MOST_NAMED:
        _about = f"{_rated.height:,} speakers, by their raw rates."
        _chart = (
            named_rows(_rated, "name").transform_fold(["sensitivity", "specificity"]).mark_circle(size=70)
        )
        _chart = _chart.encode(
            x=alt.X("value:Q", title="Correct decisions", **_rate), color=alt.Color("key:N", scale=COLOURS)
        )
    elif _both.height:
        _about = f"Each dot is one of the {_both.height:,} speakers who have both rates."
        _chart = alt.Chart(_both).mark_circle(size=70, opacity=0.3, color=BLUE)
        _chart = _chart.encode(
            x=alt.X("sensitivity:Q", title="Sensitivity", **_rate),
            y=alt.Y("specificity:Q", title="Specificity", **_rate),
        )
    else:
        _about = f"Each tick is one of {_rated.height:,} speakers."
        _chart = alt.Chart(_rated.with_columns(rate=pl.coalesce("sensitivity", "specificity")))
        _chart = _chart.mark_tick(color=BLUE).encode(x=alt.X("rate:Q", title="Correct decisions", **_rate))
    headed(_title, _about, _chart.encode(tooltip=_details))
    return


@app.cell
def _(choice, remembered, speakers):
    mo.stop(speakers.is_empty())
    COLUMNS = {"d′": "d_prime", "Sensitivity": "sensitivity", "Specificity": "specificity"}
    COLUMNS |= {"Likeness": "likeness", "Speaker": "name"}
    search = mo.ui.text(
        remembered.get("search", ""),
        label="Speaker",
        debounce=False,
        on_change=lambda value: remembered.update(search=value),
    )
    sort_by = choice("Sort by", [heading for heading, column in COLUMNS.items() if speakers[column].count()])
    order = choice("From the", ["lowest", "highest"])
    mo.vstack([mo.md("## Every speaker"), mo.hstack([search, sort_by, order], justify="start", wrap=True)])
    return COLUMNS, order, search, sort_by


@app.cell
def _(COLUMNS, order, search, sort_by, speakers):
    _wanted, _name = search.value.strip().lower(), pl.col("name").str.to_lowercase()
    # The exact name comes first, so that speaker 1 is not lost among 10 to 19.
    _found = speakers.filter(_name.str.contains(_wanted, literal=True)).sort(
        [_name != _wanted, COLUMNS[sort_by.value], "name"],
        descending=[False, order.value == "highest", False],
        nulls_last=True,
    )
    _first = _found.head(ROWS_SHOWN)

    def _rates(right, total):
        counts = _first.select(right, total).iter_rows()
        return [f"{part / whole:.0%}\n{part:,}/{whole:,}" if whole else None for part, whole in counts]

    _columns = {
        "Speaker": _first["name"].to_list(),
        "Sensitivity": _rates("hits", "target_responses"),
        "Specificity": _rates("correct_rejections", "nontarget_responses"),
        "d′": shown(_first["d_prime"], ".2f"),
        "Likeness": shown(_first["likeness"], ".2f"),
    }
    _about = (
        f"{_first.height} of {_found.height:,} speakers. Rates are raw. "
        "Likeness is the mean to the other speakers, from 0 to 1."
    )
    mo.vstack([table(_columns), mo.md(_about if _found.height else "No speaker has that name.")])
    return


@app.cell
def _(ask, load, rows, study, task):
    _conditions = rows("confidence_by_condition", "ORDER BY condition")
    _scale = (
        "rating"
        if _conditions["rating_mean"].count() > _conditions["confidence_mean"].count()
        else "confidence"
    )
    _title = "How confident are they?" if _scale == "confidence" else "How alike do they find the voices?"
    _conditions = _conditions.drop_nulls(f"{_scale}_mean").with_columns(pl.col("condition").fill_null("all"))
    _why = "No response to this task has a confidence or a rating. Load the answers with that column."
    mo.stop(_conditions.is_empty(), note(_title, _why, *load, "--confidence-scale", "LOW:HIGH"))
    _ends = ask(
        f"SELECT {_scale}_min, {_scale}_max FROM studies WHERE study = $study", study=study.value
    ).row(0)
    _axis = alt.Scale(zero=False) if None in _ends else alt.Scale(domain=_ends, nice=False)
    # A sort has one confidence, though it is in the conditions of both its same and its different pairs.
    _counted = ask(
        "SELECT count(DISTINCT response_id) FROM decisions "
        f"WHERE study = $study AND task = $task AND {_scale} IS NOT NULL",
        study=study.value,
        task=task.value,
    )
    headed(
        _title,
        f"{_counted.item():,} responses with a {_scale}.",
        named_rows(_conditions, "condition")
        .mark_circle(size=90, opacity=1, color=BLUE)
        .encode(
            x=alt.X(f"{_scale}_mean:Q", title=f"Mean {_scale}", scale=_axis),
            tooltip=["condition", f"{_scale}_responses", alt.Tooltip(f"{_scale}_mean", format=".2f")],
        ),
    )
    return


@app.cell
def _(rows, study, task):
    _title, _all = "Do machines agree?", rows("human_machine_correlation", "AND pearson_r IS NOT NULL")
    _names = {"rating": "mean rating", "same_rate": "rate of “same”"}
    _names = _names if task.value in ("same_different", "sort") else {"accuracy": "accuracy"}
    _measure = next((name for name in _names if name in _all["measure"]), "")
    _why = "No system has scored three trials of this task on which the listeners' answers vary."
    mo.stop(not _measure, note(_title, _why, "score", "--study", study.value, "--model", "MODEL"))
    headed(
        _title,
        f"Each system's score against the listeners' {_names[_measure]}, over all trials or by truth.",
        named_rows(_all.filter(measure=_measure).sort("system"), "system")
        .mark_point(size=70, filled=True, opacity=0.9)
        .encode(
            x=alt.X("pearson_r:Q", scale=alt.Scale(domain=[-1, 1]), title="Pearson's r"),
            color=alt.Color("subset:N", scale=COLOURS),
            shape="subset:N",
            tooltip=["system", "subset", "trials", alt.Tooltip("pearson_r", format=".2f")],
        ),
    )
    return


@app.cell
def _(ask, study, without_speakers):
    _title = "How well do the systems verify speakers?"
    _systems = ask("FROM system_performance WHERE study = $study ORDER BY eer", study=study.value)
    _score = ("score", "--study", study.value, "--model", "MODEL")
    mo.stop(_systems.is_empty(), note(_title, "No system has scored this study.", *_score))
    if not _systems["eer"].count():
        mo.stop(True, without_speakers(_title))
    _columns = {
        "System": _systems["system"].to_list(),
        "Pairs": shown(_systems["targets"] + _systems["nontargets"], ","),
        "EER": shown(_systems["eer"], ".2%"),
        "minDCF": shown(_systems["min_dcf"], ".3f"),
        "Spoof EER": shown(_systems["spoof_eer"], ".2%"),
    }
    mo.vstack([note(_title, "These are over the pairs of all the study's tasks."), table(_columns)])
    return


if __name__ == "__main__":
    app.run()
