"""Taking a model from the Hugging Face hub only when its cache lacks it."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from .encoder import CannotLoad

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # The hub's client reads this as it is imported.

T = TypeVar("T")


def cached_first(load: Callable[[bool], T], hub_id: str, revision: str | None, file: str) -> T:
    """Call `load(online)` without the network, and then with it if need be. `file` is one of the model's.

    Raises CannotLoad if the hub does not answer, or does not give that file.
    """
    from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url

    with suppress(errors.LocalEntryNotFoundError):
        return load(False)
    try:
        # This asks once, where a download would try a silent server again and again for minutes.
        get_hf_file_metadata(
            hf_hub_url(hub_id, file, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT
        )
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        advice = "; for a private or gated model, set HF_TOKEN" if status in (401, 403, 404) else ""
        raise CannotLoad(f"the hub answers {status} for its {file}{advice}") from None
    except Exception as error:  # The client's HTTP library, and so its errors, differ between versions.
        raise CannotLoad(
            f"it is not in the cache, and {constants.ENDPOINT} cannot be reached: {error}. Without a "
            "network, copy the model's files to a folder, and give that as --model"
        ) from None
    return load(True)
