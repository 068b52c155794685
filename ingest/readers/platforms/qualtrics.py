"""Qualtrics's exports, in any language: a row for each listener."""

import polars as pl

from ....store.errors import UserError
from ..mapping import Mapping
from ..table import Table
from .preset import Preset, lowered, numbers, sources


def qualtrics(table: Table, mapping: Mapping) -> Preset:
    # Labels, `Status` and `Finished` are in the account's language. Ids, numbers and channels are not.
    listener = table.require("ResponseId")
    who = lowered(table, listener)
    is_import_row, is_response = who.str.starts_with('{"importid"'), who.str.starts_with("r_")
    is_only_other = (pl.int_range(pl.len()) == 0) & ~is_response & (is_response.sum() == pl.len() - 1)
    is_labels = is_import_row.shift(-1) | (who == "response id") | (is_only_other & is_response.any())
    # A numeric export codes a preview as 1 or 17, a test as 2, and spam as 8, 9 or 12.
    is_unreal = lowered(table, "Status").str.contains("preview|test|spam|^(1|2|8|9|12|17)$")
    never = {
        "Qualtrics header row": is_import_row | is_labels,
        "preview, test or spam": is_unreal | lowered(table, "DistributionChannel").is_in(["preview", "test"]),
    }
    if not mapping.unfinished:
        never["unfinished"] = _is_unfinished(table, is_response)
    return Preset(table, sources(listener=listener), "s", never)


def _is_unfinished(table: Table, is_response: pl.Expr) -> pl.Expr:
    finished, progress = lowered(table, "Finished"), numbers(table, "Progress")
    says_no, is_foreign = finished.is_in(["false", "0"]), ~finished.is_in(["true", "1", "false", "0", ""])
    if progress is not None:
        return says_no | (is_foreign & (progress < 100))
    if (
        table.find("Finished")
        and (words := table.frame.filter(is_foreign, is_response).select(finished)).height
    ):
        raise UserError(
            f"{table.file} has no column 'Progress' to show whether {words.item(0, 0)!r} means finished. "
            "In the mapping, give `unfinished = true`, and the word for it under [keep]."
        )
    return says_no
