"""Formats that earwitness does not read, so that a message can name them and the way out."""

from pathlib import Path

from ...store.errors import UserError

_AS_CSV = "Export it as CSV."
# Each with its extensions, the bytes that it begins with, and the remedy.
_FORMATS: dict[str, tuple[str, tuple[bytes, ...], str]] = {
    "an R data file": (".rda .rdata .rds", (b"RDX2", b"RDX3"), "In R, load it and use write.csv()."),
    "an SPSS file": (".sav .zsav", (b"$FL2", b"$FL3"), _AS_CSV),
    "a Stata file": (".dta", (b"<stata_dta>",), _AS_CSV),
    "a SAS file": (".sas7bdat .xpt", (), _AS_CSV),
    "a JASP or jamovi file": (".jasp .omv", (), _AS_CSV),
    "a MATLAB file": (".mat", (b"MATLAB ",), "In MATLAB, load it and use writetable()."),
    "an E-Prime data file": (".edat .edat2 .edat3", (), "Export it as text with E-DataAid."),
    "PsychoPy's pickle of a run": (".psydat", (), "Give the CSV file beside it."),
    "a Python pickle": (".pkl .pickle .pt .pth", (), "Pickles are never loaded: save it as Parquet or NPZ."),
    "an HDF5 file": (".h5 .hdf5", (b"\x89HDF",), "Save it as Parquet or NPZ."),
    "an Arrow file": (".feather .arrow", (b"ARROW1",), "Save it as Parquet."),
    "an SQLite database": (".sqlite .db", (b"SQLite format 3",), "Export the table as CSV."),
    "an Apple Numbers file": (".numbers", (), _AS_CSV),
    "a document": (".pdf .doc .docx .odt", (b"%PDF",), "Copy its table into a spreadsheet."),
    "audio": (".wav .flac .mp3 .m4a .ogg", (b"fLaC", b"OggS"), "Give its folder to `ingest corpus`."),
    "a Parquet table": ("", (b"PAR1",), "End its name in .parquet."),
    "an old Excel workbook": ("", (b"\xd0\xcf\x11\xe0",), "End its name in .xls."),
    "packed with gzip": ("", (b"\x1f\x8b",), "Unpack it, or end its name in .gz."),
    "an archive": (".zip .jrzip .tar .tgz .7z .rar .bz2 .xz .zst", (), "Unpack it."),
    "a ZIP archive or a workbook": (
        "",
        (b"PK\x03\x04",),
        "Unpack it or, for a workbook, end its name in .xlsx.",
    ),
}


def foreign_format(path: Path, start: bytes) -> UserError | None:
    """The error for a file that could not be read, if its name or else its first bytes show what it is."""
    named = (name for name, (endings, _, _) in _FORMATS.items() if path.suffix.lower() in endings.split())
    marked = (name for name, (_, marks, _) in _FORMATS.items() if start.startswith(marks))
    if name := next(named, None) or next(marked, None):
        return UserError(f"{path} is {name}, which earwitness does not read as it is. {_FORMATS[name][2]}")
    return None
