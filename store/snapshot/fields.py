"""The fields by which decisions can be filtered and grouped, and where each is found."""

from dataclasses import dataclass

from ..errors import UserError, suggestion
from ..quoting import literal
from ..tasks import TASKS

SPEAKER_COLUMNS = ("sex", "age", "age_band", "variety")
WITH_ATTRIBUTES = ("listener", "speaker", "trial", "response")


@dataclass(frozen=True)
class Field:
    """A `column` of the decision, or else of the row of `table` that belongs to the `owner`.

    `kind` is as in the views' headers. `stored` selects the values that a filter may name, as `value`.
    """

    owner: str  # one of WITH_ATTRIBUTES
    column: str
    kind: str = "text"
    table: str | None = None
    stored: str | None = None


def among(*values: str) -> str:
    """A SELECT of these values."""
    return f"SELECT unnest([{', '.join(map(literal, values))}]) AS value"


def attribute_values(owner: str, name: str) -> str:
    """A SELECT of an attribute's `value`, with its owner's id."""
    return f"SELECT {owner}_id, value FROM raw.{owner}_attribute WHERE name = {literal(name)}"


def _of_trial(column: str, stored: str | None = None) -> Field:
    return Field("trial", column, stored=stored or f"SELECT {column} AS value FROM derived.comparison")


# `decisions` hides these where the listener is excluded or gave no answer. Such responses are still counted,
# so a filter must see their stored values.
_RESPONSE = "SELECT id AS response_id, * FROM raw.response"

FIELDS = {
    "study": _of_trial("study", "SELECT name AS value FROM raw.study"),
    "task": _of_trial("task", among(*TASKS)),
    **{name: _of_trial(name) for name in ("condition", "item", "trial")},
    "truth": _of_trial("truth", among("same", "different", "spoof")),
    "question": _of_trial("question", among("identity", "likeness")),
    **{name: Field("trial", name, "int") for name in ("lineup_size", "target_position", "suspect_position")},
    "listener": Field("listener", "listener", stored="SELECT key AS value FROM raw.listener"),
    "sitting": Field("response", "sitting", stored="SELECT sitting AS value FROM raw.response"),
    **{name: Field("response", name, "int", _RESPONSE) for name in ("trial_number", "listens")},
    **{name: Field("response", name, "float", _RESPONSE) for name in ("rt_ms", "confidence", "rating")},
    "answered_at": Field("response", "answered_at", table=_RESPONSE),
    "decision": Field("response", "decision", stored=among("same", "different", "pick", "absent")),
    "correct": Field("response", "correct", "bool"),
    "corpus": Field("speaker", "corpus", stored="SELECT name AS value FROM raw.corpus"),
    "speaker": Field("speaker", "speaker", stored="SELECT key AS value FROM raw.speaker"),
    **{
        f"speaker.{name}": Field("speaker", name, stored=f"SELECT {name} AS value FROM raw.speaker")
        for name in SPEAKER_COLUMNS
    },
    "speaker.age": Field("speaker", "age", "float"),
}


def field(name: str) -> Field:
    """One of FIELDS, or an attribute such as `listener.group`. Raises UserError for any other name."""
    owner, _, attribute = name.partition(".")
    if name in FIELDS:
        return FIELDS[name]
    if owner in WITH_ATTRIBUTES and attribute:
        rows = attribute_values(owner, attribute)
        return Field(owner, "value", table=rows, stored=rows)
    hint = suggestion(f"speaker.{name}" if name in SPEAKER_COLUMNS else name, FIELDS) or (
        f"Use {', '.join(name for name in FIELDS if '.' not in name)}, or an attribute such as "
        "listener.group, speaker.sex, trial.block or response.device."
    )
    raise UserError(f"Responses cannot be filtered or grouped by {name!r}. {hint}")
