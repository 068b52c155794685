"""Simulated results in the layouts of Gorilla and PsychoPy, from the rows of an exported spreadsheet."""

import polars as pl


def read_sheet(path):
    return pl.read_csv(path, infer_schema=False).drop_nulls("trial_id").to_dicts()


def gorilla_results(answers, task_builder_1=False):
    """`answers` has, for each listener, a (spreadsheet row, answer, confidence) for each trial."""
    events = []
    for listener, trials in answers.items():
        for number, (row, answer, confidence) in enumerate(trials, 1):
            for screen, response in (("listen", None), ("decision", answer), ("confidence", confidence)):
                event = {"Participant Private ID": listener, "Trial Number": number, "Reaction Time": 812.5}
                if task_builder_1:
                    zone = "response_button_text" if response else "content_web_audio"
                    event |= {"Screen Name": screen, "Zone Type": zone, **row}
                else:
                    event |= {"Display": row["display"], "Screen": screen}
                    event |= {"Response Type": "response" if response else "info"}
                    event |= {f"Spreadsheet: {name}": value for name, value in row.items()}
                events.append(event | {"Response": str(response or "audio started")})
    return (
        pl.DataFrame(events, infer_schema_length=None).with_row_index("Event Index", 1).write_csv()
        + "END OF FILE\n"
    )


def psychopy_results(answers):
    """An answer is the name of the key that was pressed. The loop is called trials, and counts from 0."""
    rows = [
        {**row, "decision.keys": answer, "decision.rt": 0.8125, "trials.thisN": number}
        | {"confidence.response": float(confidence), "participant": listener, "expName": "voices"}
        for listener, trials in answers.items()
        for number, (row, answer, confidence) in enumerate(trials)
    ]
    return pl.DataFrame(rows, infer_schema_length=None).write_csv()
