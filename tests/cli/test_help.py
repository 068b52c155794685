import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from earwitness.cli.main import registered

leaves = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate.py"))["leaves"]
COMMANDS = dict(leaves(typer.main.get_command(registered())))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_describes_every_parameter_and_its_example_uses_real_options(name):
    command = COMMANDS[name]
    assert [parameter.name for parameter in command.params if not parameter.help] == []
    example = shlex.split(command.help.partition("Example:")[2])
    assert " ".join(example).count(name) >= 1
    known = {
        option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)
    }
    assert {word for word in example if word.startswith("--")} <= known


def test_help_lists_its_headings_in_the_order_of_the_work(earwitness):
    headings = re.findall(r"╭─ (.+?) ─", earwitness("--help").out)
    assert headings == ["Options", "Start", "Load", "Compute and design", "Ask", "Look after a store"]


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"torch", "polars", "numpy", "sqlalchemy", "duckdb"}),
        (["status"], {"torch", "polars", "numpy", "sqlalchemy"}),
        (["sql", "FROM snapshot"], {"torch", "polars", "numpy", "sqlalchemy"}),
        (["query", "{ snapshot { totalCount } }"], {"torch", "scipy", "alembic", "matplotlib"}),
    ],
)
def test_quick_commands_import_nothing_heavy(demo_store, arguments, unwanted):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "earwitness.cli",
        "--store",
        demo_store.folder,
        *arguments,
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert imported & unwanted == set()
