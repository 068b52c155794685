"""The package as installed: outside the checkout, without torch, beside files that shadow its folders."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def run(*command, cwd):
    environment = {
        name: value for name, value in os.environ.items() if name not in ("EARWITNESS_STORE", "PYTHONPATH")
    }
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_and_writes_a_report(source, tmp_path):
    uv = [sys.executable, "-m", "uv"]
    if source == "wheel":
        # From a copy, so that the build leaves nothing in the checkout.
        shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
        run(*uv, "build", "--wheel", "--out-dir", tmp_path, cwd=tmp_path / "source")
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    run(*uv, "venv", "--python", sys.executable, "environment", cwd=tmp_path)
    run(*uv, "pip", "install", "--python", "environment", package, cwd=tmp_path)
    for name in ("analysis.py", "api.py", "store.py"):
        (tmp_path / name).write_text("raise SystemExit('the researcher\\'s own file was imported')")

    python, earwitness = (tmp_path / "environment" / "bin" / name for name in ("python", "earwitness"))
    assert "pearson_r" in run(earwitness, "demo", cwd=tmp_path)
    run(earwitness, "report", "--study", "demo", "--out", "demo.html", cwd=tmp_path)
    assert "data:image/svg+xml" in (tmp_path / "demo.html").read_text(encoding="utf-8")
    count = "from earwitness.api import connect; print(connect().speakers().height)"
    assert run(python, "-c", count, cwd=tmp_path) == "20\n"
    refused = subprocess.run(
        [earwitness, "embed", "--corpus", "demo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert refused.returncode == 1
    assert "phonetic" in refused.stderr
    assert "Traceback" not in refused.stderr
