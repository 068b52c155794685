"""How an answer of several tables prints itself."""

from typing import ClassVar

import polars as pl


@pl.Config(
    tbl_formatting="NOTHING",
    tbl_rows=60,
    tbl_cols=-1,
    tbl_width_chars=-1,
    fmt_str_lengths=200,
    float_precision=None,
    tbl_cell_numeric_alignment="RIGHT",
    tbl_hide_column_data_types=True,
    tbl_hide_dataframe_shape=True,
    apply_on_context_enter=True,
)
def printed(name: str, rows: pl.DataFrame) -> str:
    """A table under the name of the method that gives it, with four digits and without its empty columns."""
    filled = rows.select(column for column in rows if column.count())
    shown = filled.with_columns(pl.col(pl.Float64).round_sig_figs(4), pl.col(pl.String).fill_null(""))
    return f"{name}():\n{shown}"


class PrintsTables:
    """Prints the tables of the methods that `_printed` names."""

    _printed: ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        tables = (
            getattr(self, name)().drop("study", "excluded_responses", strict=False) for name in self._printed
        )
        return "\n\n".join(map(printed, self._printed, tables))
