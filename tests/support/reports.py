"""A report's page, taken apart, and small studies to draw one of."""

import base64
import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    """Its tags, its words, its links, and each part's CSV rows, drawings and tables' rows."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.text, self.links = html, [], "", []
        self.rows, self.drawings, self.cells, self.part = {}, {}, {}, None
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        given = dict(attrs)
        content = (given.get("href") or given.get("src") or "").partition("base64,")[2]
        if tag == "figure":
            self.part = given["id"]
        elif tag == "a" and content:
            text = base64.b64decode(content).decode("utf-8-sig")
            self.rows[self.part] = list(csv.DictReader(io.StringIO(text, newline="")))
        elif tag == "a":
            self.links.append(given.get("href", ""))
        elif tag == "img":
            self.drawings.setdefault(self.part, []).append(ElementTree.fromstring(base64.b64decode(content)))
        elif tag == "tr":
            self.row = []
        elif tag == "td":
            self.start = len(self.text)

    def handle_endtag(self, tag):
        if tag == "td":
            self.row.append(" ".join(self.text[self.start :].split()))
        elif tag == "tr" and self.row:
            self.cells.setdefault(self.part, []).append(self.row)

    def handle_data(self, data):
        if self.cdata_elem is None:  # and so it is neither a script nor a style
            self.text += data

    def labels(self, part):
        return [text.text for svg in self.drawings[part] for text in svg.findall(".//{*}text")]


class Report(Page):
    """The page that `earwitness report` writes."""

    def __init__(self, earwitness, folder, *options):
        earwitness("report", "--out", folder / "report.html", *options)
        super().__init__((folder / "report.html").read_text(encoding="utf-8"))


def load(earwitness, folder, rows, *options, study="pilot", kind="responses", name=None):
    path = folder / f"{name or kind}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    earwitness("ingest", kind, path, "--study", study, *options)


def pairs(*speakers):
    """Three listeners on each pair of speakers, of whom two say different."""
    return [
        {"listener": listener, "stimulus_a": f"{a}1", "stimulus_b": f"{b}2", "speaker_a": a, "speaker_b": b}
        | {"response": "same" if listener == "P" else "different", "confidence": 2}
        for a, b in speakers
        for listener in "PQR"
    ]
