"""A model's files: in a folder, or from the Hugging Face hub when its cache lacks them.

A model's source is a hub id, or else an absolute path.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from .encoder import CannotLoad

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # The hub's client reads this as it is imported.

HUB_ID = r"\w[\w.-]*/\w[\w.-]*"

T = TypeVar("T")


class Absent(CannotLoad):
    """A model has no such file."""


def locate(model: str) -> tuple[str | None, str]:
    """The source that `--model` stands for, if it is a folder or could be a hub id, and its short name."""
    folder = Path(model).expanduser().absolute()
    if folder.is_dir():
        return str(folder.resolve()), folder.name
    return model if re.fullmatch(HUB_ID, model) else None, folder.name


def folder_of(source: str) -> Path | None:
    """A source's folder, or None for a hub id. Raises CannotLoad if the folder is gone."""
    if not Path(source).is_absolute():
        return None
    if not Path(source).is_dir():
        raise CannotLoad("the folder is gone; give its new place as --model, with the same --name")
    return Path(source)


def at_hand(source: str, file: str) -> Path | None:
    """One of a model's files, if it can be had without the network."""
    if folder := folder_of(source):
        return folder / file if (folder / file).is_file() else None
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(source, file)
    return Path(cached) if isinstance(cached, str) else None


def fetch(source: str, *files: str) -> Path:
    """The first of these files that a model has. Raises Absent if it has none, or else CannotLoad."""
    for file in files:
        if path := at_hand(source, file):
            return path
    if not folder_of(source):
        from huggingface_hub import hf_hub_download

        for file in files:
            with suppress(Absent):
                _ask_for(source, None, file)
                return Path(hf_hub_download(source, file))
    raise Absent(f"it has no {' or '.join(files)}")


def cached_first(load: Callable[[bool], T], hub_id: str, revision: str | None, file: str) -> T:
    """Call `load(online)` without the network, and then with it if need be. `file` is one of the model's.

    Raises CannotLoad if the hub does not answer, or does not give that file.
    """
    from huggingface_hub import errors

    with suppress(errors.LocalEntryNotFoundError):
        return load(False)
    _ask_for(hub_id, revision, file)
    return load(True)


def _ask_for(hub_id: str, revision: str | None, file: str) -> None:
    from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url

    try:
        # This asks once, where a download would try a silent server again and again for minutes.
        get_hf_file_metadata(
            hf_hub_url(hub_id, file, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT
        )
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        advice = "; for a private or gated model, set HF_TOKEN" if status in (401, 403, 404) else ""
        kind = Absent if status == 404 else CannotLoad
        raise kind(f"the hub answers {status} for its {file}{advice}") from None
    except Exception as error:  # The client's HTTP library, and so its errors, differ between versions.
        raise CannotLoad(
            f"it is not in the cache, and {constants.ENDPOINT} cannot be reached: {error}. Without a "
            "network, copy the model's files to a folder, and give that as --model"
        ) from None
