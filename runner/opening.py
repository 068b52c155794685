"""Getting a study ready to run: its protocol settled against its trials, and kept with it."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import msgspec.structs
import polars as pl
from filelock import FileLock, Timeout
from starlette.applications import Starlette

from ..ingest.designs.lists import require_matching_lists
from ..ingest.studies.opening import StudyOptions, open_study
from ..store import inbox as inboxes
from ..store import schema
from ..store.batch import Batch
from ..store.consent import digests
from ..store.errors import UserError
from ..store.folder import Store
from ..store.tasks import TASKS
from . import recruiting
from .clerk import Clerk
from .keeper import Keeper
from .material import Material
from .protocol import Protocol, read_protocol, stored_protocols
from .site import create_site
from .sitting import Sittings

log = logging.getLogger(__name__)

DEFAULT_CONFIDENCE = (1, 5)


@dataclass(frozen=True)
class Run:
    site: Starlette
    protocol: Protocol


@contextmanager
def running(store: Store, batch: Batch, study: str, protocol: str | None, *, replace: bool) -> Iterator[Run]:
    """Take listeners' answers until the block ends. A dry run is a preview, and stores nothing.

    Raises UserError if the study cannot be played, or if its listeners had another protocol.
    """
    store.publish()
    material = Material(store, study)
    with store.reading() as reader:
        protocols = stored_protocols(reader, material.study["id"])
        (name,) = digests(reader, "runs", [study])
    is_kept = protocols and not protocol
    settled = protocols[-1] if is_kept else _settle(read_protocol(protocol or "default"), material)
    if unserved := sorted({trial.task for trial in material.trials.values()} - set(settled.tasks)):
        log.warning(f"The protocol's tasks leave out the study's trials of {', '.join(unserved)}.")
    served = [trial for trial in material.trials.values() if trial.task in settled.tasks]
    require_matching_lists(study, ((trial.task, trial.list) for trial in served))
    sounds = material.sounds()
    if batch.dry_run:
        unrestricted = msgspec.structs.replace(
            settled.recruiting, id_parameter="", personal_links=0, listeners=0, return_address=""
        )
        sittings = Sittings(
            material, [msgspec.structs.replace(settled, recruiting=unrestricted)], (), preview=True
        )
        clerk = Clerk(inboxes.connect(None))
        yield Run(create_site(sittings, sounds, clerk, secrets.token_hex(8)), settled)
        return

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(store.folder / f"run-{name[:16]}.lock").acquire(blocking=False))
        except Timeout:
            raise UserError(f"Study {study!r} is running already. Stop that server first.") from None
        if [settled] != protocols[-1:] or material.unnamed.height:
            _keep(store, batch, material, settled, protocols, replace)
        with store.reading() as reader:
            protocols = stored_protocols(reader, material.study["id"])
            links = recruiting.personal_ids(reader, study, settled.recruiting.personal_links)
        sittings = Sittings(material, protocols, links)
        clerk, keeper = Clerk(inboxes.connect(store.folder)), Keeper(store, batch, sittings)
        keeper.start()
        stack.callback(keeper.stop)
        yield Run(create_site(sittings, sounds, clerk, name[:16]), settled)


def _settle(protocol: Protocol, material: Material) -> Protocol:
    """Fill in what a protocol leaves to the study: its tasks, and its scales."""
    study, trials = material.study, material.trials.values()
    present = [task for task in TASKS if any(trial.task == task for trial in trials)]
    if absent := [task for task in protocol.tasks if task not in present]:
        raise UserError(
            f"Study {study['name']!r} has no {absent[0]} trials. Make some with `earwitness design`."
        )
    tasks = protocol.tasks or tuple(present)
    asked = {(trial.task, trial.question) for trial in trials if trial.task in tasks}
    for task, question in sorted(asked):
        rates = bool(protocol.procedures[task].rating_scale)
        if (
            question == "likeness"
            and TASKS[task].judges_pairs
            and not TASKS[task].many_decisions
            and not rates
        ):
            raise UserError(
                f"The study asks about likeness, so [{task}] needs a rating_scale, such as [1, 6]."
            )
        if question == "identity" and rates:
            raise UserError(
                f"A rating_scale asks how alike voices are, but the {task} trials ask about identity. "
                f"Run `earwitness ingest responses --study {study['name']} --question likeness` first."
            )
    if protocol.recruiting.interval_width and any(question == "likeness" for _, question in asked):
        raise UserError("interval_width is that of accuracy, which ratings of likeness do not have.")
    ends = (study["confidence_min"], study["confidence_max"])
    stored = () if None in ends else tuple(map(int, ends))
    scale = protocol.confidence_scale or stored or DEFAULT_CONFIDENCE
    return msgspec.structs.replace(protocol, tasks=tasks, confidence_scale=scale)


def _keep(
    store: Store, batch: Batch, material: Material, protocol: Protocol, earlier: list[Protocol], replace: bool
) -> None:
    """Store the protocol, its scales, and keys for the trials that have none."""
    study = material.study
    with inboxes.opened(store.folder) as inbox:
        begun = inbox.execute("SELECT 1 FROM visitor WHERE study = ?", (study["name"],)).fetchone()
    is_new = not (earlier and protocol.presents_like(earlier[-1]))
    if begun and earlier and is_new and not replace:
        raise UserError(
            f"Listeners have taken study {study['name']!r} under another protocol. Leave out --protocol "
            "to go on with it. With --replace, new listeners get this one, and another `protocol` attribute."
        )
    used = [protocol.procedures[task] for task in protocol.tasks]
    ratings = [each.rating_scale for each in used if each.rating_scale]
    confident = any(each.confidence for each in used)
    with batch.transaction() as tx:
        open_study(
            tx,
            StudyOptions(study["name"]),
            confidence=(protocol.confidence_scale[0], protocol.confidence_scale[1]) if confident else None,
            rating=(ratings[0][0], ratings[0][1]) if ratings else None,
        )
        tx.update(schema.trial, material.unnamed)
        if is_new:
            tx.put(
                schema.protocol, {"study_id": study["id"], "version": len(earlier) + 1} | protocol.as_row()
            )
        elif protocol != earlier[-1]:
            last = tx.read(schema.protocol, ["id"], study_id=study["id"], version=len(earlier))
            tx.update(schema.protocol, last.with_columns(recruiting=pl.lit(protocol.as_row()["recruiting"])))
    store.publish(batch)
