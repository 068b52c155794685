"""A listener's way through the study: joining, coming back, and having each answer taken once.

Every method is work for the inbox's `Clerk`.
"""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from random import SystemRandom
from typing import Any
from urllib.parse import quote

import msgspec

from . import headphones, recruiting, schedule
from .material import Material
from .protocol import Protocol, Question
from .steps import Answer, Refused, Step, require
from .tasks import PIECES

Visitor = dict[str, Any]

_steps = msgspec.json.Decoder(list[Step])


class Sittings:
    """Those of one study. A listener keeps the one of its `protocols` with which they began."""

    def __init__(
        self,
        material: Material,
        protocols: Sequence[Protocol],
        links: Sequence[str],
        *,
        preview: bool = False,
    ) -> None:
        self.preview = preview
        self.material, self.protocols, self.protocol = material, protocols, protocols[-1]
        self.study: str = material.study["name"]
        self.excluded: set[str] = set()
        self.is_precise_enough = False
        self._links = links

    def join(
        self, inbox: sqlite3.Connection, token: str, tab: str, recruit: str, consents: bool
    ) -> dict[str, Any]:
        """Resume a listener in this tab, or else admit one who `consents`. Raises Refused."""
        known_as = recruiting.identify(self.protocol.recruiting, recruit, self._links)
        column, value = ("recruit", known_as) if known_as else ("token", _digest(token))
        found = inbox.execute(f"SELECT * FROM visitor WHERE study = ? AND {column} = ?", (self.study, value))
        visitor = found.fetchone()
        holder = inbox.execute("SELECT id FROM visitor WHERE token = ?", (_digest(token),)).fetchone()
        require(not holder or (visitor and visitor["id"] == holder["id"]))
        if visitor:
            inbox.execute(
                "UPDATE visitor SET token = ?, tab = ? WHERE id = ?", (_digest(token), tab, visitor["id"])
            )
        else:
            holders = recruiting.places(inbox, self.study, self.protocol.recruiting, self.excluded)
            if self.is_precise_enough:
                raise Refused("closed")
            recruiting.require_room(inbox, self.study, self.protocol.recruiting, holders)
            if not consents:
                return {"status": "new", "consent": self.protocol.consent} | self._ending("no_consent")
            self._admit(inbox, token, tab, known_as, holders)
        visitor, steps = self._find(inbox, token)
        shown = {"listener": visitor["listener"], "steps": [schedule.public(step) for step in steps]}
        return _settings(self._protocol_of(visitor)) | shown | self._standing(visitor)

    def take(
        self, inbox: sqlite3.Connection, token: str, tab: str, answers: Sequence[Answer]
    ) -> dict[str, Any]:
        """Take the answers that are new, and say which step comes next. Raises Refused."""
        visitor, steps = self._find(inbox, token)
        if visitor["tab"] != tab:
            raise Refused("other_tab", 409)
        protocol, now = self._protocol_of(visitor), time.time()
        for answer in answers:
            if answer.step < visitor["next"] or visitor["status"] != "active":
                continue  # it was taken, but the browser never heard so
            require(answer.step == visitor["next"])
            # What counts is when it was given, so one that waited in a browser is never too late.
            given_at = max(now - answer.age_ms / 1000, visitor["seen_at"])
            if self._has_expired(visitor, given_at):
                break
            step, visitor["seen_at"] = steps[answer.step], given_at
            visitor["next"] += 1
            if answer.skipped and self.preview:
                pass
            elif step.kind == "questions":
                _wait(inbox, visitor, "listeners", [_checked_fields(getattr(protocol, step.name), answer)])
            elif step.kind == "headphones":
                _judge_headphones(inbox, visitor, protocol, steps, answer)
            elif step.kind == "trial":
                self._take_trial(inbox, visitor, protocol, step, answer)
            if visitor["status"] == "active" and visitor["next"] == len(steps):
                visitor["status"] = "finished"
                _wait(inbox, visitor, "listeners", [{"completed": "yes"}])
        inbox.execute(
            "UPDATE visitor SET next = :next, status = :status, headphones = :headphones, score = :score, "
            "answered = :answered, judged = :judged, correct = :correct, seen_at = :seen_at WHERE id = :id",
            visitor,
        )
        return self._standing(visitor)

    def step(self, inbox: sqlite3.Connection, token: str, index: int) -> Step:
        """One of a listener's own steps, for its sounds. Raises Refused once they have ended."""
        visitor, steps = self._find(inbox, token)
        if visitor["status"] != "active" or index >= len(steps):
            raise Refused("failed", 404)
        if steps[index].kind == "trial" and not self.material.still_has(steps[index]):
            raise Refused("failed", 410)
        return steps[index]

    def _protocol_of(self, visitor: Visitor) -> Protocol:
        return self.protocols[: visitor["protocol"]][-1]  # `undo` may have taken theirs back

    def _has_expired(self, visitor: Visitor, moment: float) -> bool:
        return moment - visitor["seen_at"] > 3600 * self.protocol.recruiting.resume_hours

    def _ending(self, outcome: str) -> dict[str, str]:
        """The completion code for an outcome, and the address that takes it back to the recruiter."""
        code = getattr(self.protocol.recruiting, f"{outcome}_code")
        return {
            "code": code,
            "address": code
            and self.protocol.recruiting.return_address.replace("{code}", quote(code, safe="")),
        }

    def _admit(
        self,
        inbox: sqlite3.Connection,
        token: str,
        tab: str,
        recruit: str | None,
        holders: Sequence[sqlite3.Row],
    ) -> None:
        random, trials = SystemRandom(), list(self.material.trials.values())
        groups = schedule.groups(self.protocol, trials)
        group = groups[recruiting.emptiest(list(groups), holders, random)]
        steps = schedule.lay_out(self.protocol, trials, group, random)
        if not (count := sum(step.kind == "trial" and step.number > 0 for step in steps)):
            raise Refused("closed")
        # A key of letters and digits could be one that a spreadsheet takes for a number.
        listener, now, version = f"web-{secrets.token_hex(5)}", time.time(), len(self.protocols)
        (number,) = inbox.execute(
            "INSERT INTO visitor (study, listener, recruit, token, tab, list, protocol, trials, "
            "started_at, seen_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (self.study, listener, recruit, _digest(token), tab, group.name, version, count, now, now),
        ).fetchone()
        inbox.execute("INSERT INTO schedule VALUES (?, ?)", (number, msgspec.json.encode(steps).decode()))
        attributes = {"consented_at": _moment(now), **group._asdict(), "protocol": str(version)}
        _wait(inbox, {"id": number, "listener": listener}, "listeners", [attributes])

    def _find(self, inbox: sqlite3.Connection, token: str) -> tuple[Visitor, list[Step]]:
        found = inbox.execute(
            "SELECT * FROM visitor JOIN schedule ON visitor_id = id WHERE token = ? AND study = ?",
            (_digest(token), self.study),
        ).fetchone()
        if not found:
            raise Refused("other_tab", 401)
        return dict(found), _steps.decode(found["steps"])

    def _standing(self, visitor: Visitor) -> dict[str, Any]:
        standing = {"status": visitor["status"], "next": visitor["next"]}
        if visitor["status"] == "active":
            return standing | {"status": "expired"} if self._has_expired(visitor, time.time()) else standing
        if visitor["status"] == "finished" and self._protocol_of(visitor).feedback and visitor["judged"]:
            standing["feedback"] = {"correct": visitor["correct"], "total": visitor["judged"]}
        return standing | self._ending(visitor["status"])

    def _take_trial(
        self, inbox: sqlite3.Connection, visitor: Visitor, protocol: Protocol, step: Step, answer: Answer
    ) -> None:
        trial = self.material.trials.get(step.trial)
        if not (trial and step.number and self.material.still_has(step)):  # practice, or withdrawn
            return
        procedure = protocol.procedures[step.task]
        require(not answer.skipped and len(answer.listens) == len(step.sounds))
        require(procedure.time_limit if answer.timed_out else all(answer.listens))
        confident = procedure.confidence and not answer.timed_out
        if confident:
            low, high = protocol.confidence_scale
            require(answer.confidence is not None and low <= answer.confidence <= high)
        if step.turned:  # the plays are stored with the trial's voices, in whichever order those came
            answer = msgspec.structs.replace(answer, listens=answer.listens[::-1])
        own = PIECES[step.task].rows(answer, procedure, [self.material.names[each] for each in step.sounds])
        shared = {
            "task": step.task,
            "trial": trial.key,
            "response": None,  # a table without this column would not be one of answers
            "trial_number": step.number,
            "answered_at": _moment(visitor["seen_at"]),
            "rt_ms": answer.rt_ms,
            "confidence": answer.confidence if confident else None,
            "reason": "timeout" if answer.timed_out and not any(answer.groups) else None,
            "response.interruptions": str(answer.interruptions),
        }
        _wait(inbox, visitor, "responses", [shared | row for row in own])
        visitor["answered"] += 1
        if trial.right and own[0].get("response"):
            visitor["judged"] += 1
            visitor["correct"] += answer.response == trial.right


def _judge_headphones(
    inbox: sqlite3.Connection, visitor: Visitor, protocol: Protocol, steps: Sequence[Step], answer: Answer
) -> None:
    step = steps[answer.step]
    require(answer.response in [str(place + 1) for place in range(headphones.SOUNDS)])
    visitor["score"] += answer.response == str(step.sounds.index(0) + 1)
    if steps[answer.step + 1].kind == "headphones":
        return
    check = headphones.CHECKS[step.name]
    score, visitor["score"] = visitor["score"], 0
    if score < check.pass_mark and step.number < check.attempts:
        return
    visitor["headphones"] = "passed" if score >= check.pass_mark else "failed"
    visitor["next"] = 1 + max(index for index, each in enumerate(steps) if each.kind == "headphones")
    _wait(inbox, visitor, "listeners", [{"headphones": visitor["headphones"], "headphone_score": str(score)}])
    if visitor["headphones"] == "failed" and protocol.headphones.on_failure == "stop":
        visitor["status"] = "screened_out"


def _checked_fields(questions: Sequence[Question], answer: Answer) -> dict[str, str | None]:
    given = {question.name: answer.fields.get(question.name, "").strip() for question in questions}
    for question in questions:
        value = given[question.name]
        require(value or not question.required)
        require(not (value and question.options) or value in (option.strip() for option in question.options))
        if value and question.range:
            try:
                require(question.range[0] <= float(value) <= question.range[1])
            except ValueError:
                require(False)
    return {name: value or None for name, value in given.items()}


def _settings(protocol: Protocol) -> dict[str, Any]:
    """What the page needs of a protocol. The completion codes are not among it."""
    shown = (
        "confidence_scale",
        schedule.QUESTIONNAIRE,
        schedule.CLOSING,
        "procedures",
        "headphones",
    )
    check = headphones.CHECKS.get(protocol.headphones.test)
    return {
        "protocol": {name: getattr(protocol, name) for name in shown} | {"headphone_gap": check and check.gap}
    }


def _wait(inbox: sqlite3.Connection, visitor: Visitor, kind: str, rows: Sequence[dict[str, Any]]) -> None:
    """Leave rows of the table of `listeners` or of `responses` for the store to collect."""
    text = msgspec.json.encode([row | {"listener": visitor["listener"]} for row in rows]).decode()
    inbox.execute(
        "INSERT INTO waiting (visitor_id, kind, rows) VALUES (?, ?, ?)", (visitor["id"], kind, text)
    )


def _moment(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, UTC).isoformat(timespec="milliseconds")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
