"""Which columns identify a person, and so are stored only where a mapping asks for them by name."""

import logging
import re
from collections.abc import Iterable

import polars as pl

from ...store.errors import examples

log = logging.getLogger(__name__)

_WHOSE = "(participant|subject|listener|speaker|talker|respondent|recipient|student|worker|your|my)s?"
_PERSONAL = re.compile(
    "|".join(
        (
            # A column called just `name` is personal, but `file name` and `language name` are not.
            rf"^({_WHOSE} ?)?(names?|nom|nombre|nome|naam|姓名|氏名|名前|имя)$",
            r"\b((first|last|full|given|family|middle|maiden|real|nick|user|sur|fore|vor|nach) ?names?)\b",
            r"\b(pr[eé]nom|apellidos?|cognome|voornaam|achternaam|familienname|фамилия|initials|signature)\b",
            r"e ?mail|\b(mail|courriel|correo|contact|kontakt)\b",
            r"\b(tel|phone|t[eé]l[eé](ph|f)on[eo]?) ?(n(o|r|umber|ummer))?$|\bmobile ?(n(o|r|umber))?$",
            r"\bip\b|ad+resse?$|\b(street|post(al)? ?code|zip( ?code)?|plz|postleitzahl)\b",
            r"\b(latitude|longitude|dob|date ?of ?birth|birth ?(date|day)|geburts(datum|tag))\b",
            r"\b(prolific|mturk|sona)|\b(worker|student|public|external session|vggface ?\d) ?(id|number)$",
            r"\b(external reference|passport|iban|ssn)\b",
        )
    )
)
_EMAIL_OR_IP = r"[^\s@]+@[^\s@]+\.[A-Za-z]{2,}|^(\d{1,3}\.){3}\d{1,3}$"
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=IP)(?=[A-Z][a-z])")
_SAMPLE = 10_000


def impersonal(frame: pl.DataFrame, names: Iterable[str]) -> list[str]:
    """Those of a person's columns that may be stored unasked, by name and contents. Warns of the others."""
    names = list(names)
    sample = frame.gather_every(max(1, frame.height // _SAMPLE))
    personal = [
        name
        for name in names
        if _PERSONAL.search(_WORD_BREAK.sub(" ", name.rpartition(".")[2] or name).strip().lower())
        or _PERSONAL.search(_WORD_BREAK.sub(" ", name).strip().lower())
        or sample[name].cast(pl.String).str.contains(_EMAIL_OR_IP).any()
    ]
    if personal:
        log.warning(
            f"Not stored, as they may identify a person: {examples(personal, 20)}. To keep one, name it in "
            "a mapping."
        )
    return [name for name in names if name not in personal]
