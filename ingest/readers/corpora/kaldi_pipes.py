"""The commands in a Kaldi `wav.scp` that only decode a file, so that the file itself can stand in.

No command is ever run. One that resamples counts as decoding, since it leaves times and voices as they are.
"""

import polars as pl

_FILE = r"""(?P<file>"[^"]+"|'[^']+'|[^\s|"'-][^\s|]*)"""
_TIME = r"\d+(?:\.\d*)?"
_SOX_OUTPUT = r"(?: -(?:t \w+|[rb] \w+|e [a-z-]+|c 1))* -"
_RATE = r"(?: rate(?: -\w)* \w+)?"
# Channels are counted from 1 in all of these.
_DECODERS = (
    rf"flac(?: -[cds]+| --(?:decode|stdout|silent))+ {_FILE}",
    rf"sph2pipe(?: -f (?:wav|rif)| -p| -c (?P<side>[12])| -t (?P<from>{_TIME})?:(?P<to>{_TIME})?)+ {_FILE}",
    rf"sox(?: -t (?:wav|flac|sph|mp3))? {_FILE}{_SOX_OUTPUT}"
    rf"{_RATE}(?: remix (?P<side>[1-9]\d?))?(?: trim (?P<from>{_TIME})(?: (?P<length>{_TIME}))?)?{_RATE}",
    rf"ffmpeg(?: -(?:v|loglevel) \w+| -nostdin| -y)* -i {_FILE}"
    r"(?: -(?:f wav|(?:acodec|c:a) pcm_s16le|a[rb] \w+|ac 1))+ (?:-|pipe:1)",
)
_THEN_RESAMPLED = rf"(?: ?\| ?\S*sox -t wav -{_SOX_OUTPUT}{_RATE})?"


def without_pipes(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn a decoding command in `path` into its file, channel and span. Any other gets no path."""
    path = pl.col("path")
    is_pipe = path.str.ends_with("|") | path.str.contains(r"\.ark:\d+$")
    commands = frame.select(pl.when(is_pipe).then(path.str.replace_all(r"\s+", " "))).to_series()
    if not commands.count():
        return frame
    found = [
        commands.str.extract_groups(rf"^\S*{decoder}{_THEN_RESAMPLED} ?\|$").struct.unnest()
        for decoder in _DECODERS
    ]

    def stated(group: str) -> pl.Expr:
        return pl.coalesce(columns[group] for columns in found if group in columns)

    # A segment's times start where the command's output does.
    start = stated("from").cast(pl.Float64)
    end = pl.coalesce(stated("to").cast(pl.Float64), start + stated("length").cast(pl.Float64))
    own_start, own_end, own_channel = (
        pl.col(name) if name in frame.columns else pl.lit(None) for name in ("start", "end", "channel")
    )
    return frame.with_columns(
        path=pl.when(is_pipe).then(stated("file").str.strip_chars("\"'")).otherwise(path),
        channel=pl.coalesce(stated("side").cast(pl.Int64) - 1, own_channel),
        start=pl.coalesce(start + own_start, start, own_start),
        end=pl.min_horizontal(start.fill_null(0) + own_end, end),
    )
