"""A file and a mapping written in a test, and what the readers make of them."""

from earwitness.ingest.readers.standard import read_standard


def read(tmp_path, content, kind="responses", name="table.csv", mapping=None):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    if mapping:
        (tmp_path / "mapping.toml").write_text(mapping, encoding="utf-8")
    return read_standard([tmp_path / name], kind, mapping and tmp_path / "mapping.toml")
