"""Run earwitness beside each alternative, and print the ratios.

    python benchmarks/run.py              every benchmark
    python benchmarks/run.py twins plda   only those

A benchmark is a module here with `compare(scratch)`, which yields Comparisons, and raises if the
two answers differ. Its docstring states the set-up of both sides.
"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Unavailable


def run(name: str) -> None:
    with TemporaryDirectory() as scratch:
        try:
            for row in import_module(name).compare(Path(scratch)):
                ratio = row.theirs / row.ours
                verdict = f"{row.target:.2g}×, {'met' if ratio >= row.target else 'MISSED'}"
                cells = (row.work, row.against, f"{row.ours:.3g} s", f"{row.theirs:.3g} s", f"{ratio:.2f}×")
                print(f"| {' | '.join(cells)} | {verdict} | {row.agreement} |", flush=True)
        except Unavailable as reason:
            print(f"| {name} | not run: {reason} | | | | | |", flush=True)


def main(names: list[str]) -> int:
    if len(names) == 1:
        run(names[0])
        return 0
    modules = sorted(Path(__file__).parent.glob("*.py"))
    names = names or [path.stem for path in modules if "\ndef compare(" in path.read_text(encoding="utf-8")]
    print("| Work | Against | earwitness | Alternative | Ratio | Target | Same answer |")
    print("|---|---|---|---|---|---|---|", flush=True)
    # A process each, so that none inherits another's threads or memory.
    return max(subprocess.run([sys.executable, __file__, name]).returncode for name in names)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
