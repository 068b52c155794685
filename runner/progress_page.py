"""The researcher's page at `/progress`, which `serve` keeps behind its rules of access."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import jinja2

from ..api import report
from ..store import schema
from ..store.folder import Store

REPORT_TEMPLATES = Path(report.__file__).with_name("templates")


def draw(folder: Path, asked: Mapping[str, str]) -> str:
    """Every study that has been run, or the one that is `asked` for. Raises UserError for another."""
    from .progress import progress  # which would make `serve` slower to start

    store = Store.open(folder)
    with store.reading() as reader:
        ids = reader.read(schema.protocol, ["study_id"])["study_id"].unique()
        names = [asked["study"]] if "study" in asked else sorted(reader.read(schema.study, id=ids)["name"])
    return _template().render(studies={name: progress(store, name) for name in names})


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader([Path(__file__).parent, REPORT_TEMPLATES])
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("progress.html")
