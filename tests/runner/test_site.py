import json

import lab
from lab import STUDY
from running import A, Listener, in_process


def test_a_listeners_answers_are_stored_once_with_their_order_and_plays(runnable):
    with in_process(runnable) as client:
        listener = Listener(client)
        assert listener.go(6) == listener.go(6) == {"status": "active", "next": 6}
        assert listener.go()["status"] == "finished"
        assert A.lower() not in json.dumps(listener.joined).lower()
    stored = runnable.sql(
        "SELECT task, trial_number, response, confidence, listens FROM responses ORDER BY 2"
    )
    assert [tuple(row.values())[:4] for row in stored] == [
        *(("same_different", number, "same", 3) for number in (1, 2, 3, 4)),
        *(("lineup", number, "2", 3) for number in (5, 6)),
        ("sort", 7, None, None),
    ]
    assert lab.rows(runnable, "placement")["listens"].to_list() == [1] * 4
    print(runnable("progress", *STUDY).out, runnable("progress", *STUDY, "--only", "methods").out)
