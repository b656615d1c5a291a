"""Commands in a plain install, which is simulated by blocking the import of every package in an extra."""

import os
import re
import subprocess
import sys
import tomllib

import pytest

from ppgvc.cli import COMMAND_MODULES
from ppgvc.config.resources import DEMO_CLIP_PATH, DEMO_CORPUS_DIRECTORY
from tests.support.files import REPOSITORY_DIRECTORY
from tests.support.processes import CommandResult

COMMAND_EXTRAS = {command.name: command.extra for module in COMMAND_MODULES for command in module.COMMANDS}
PLAIN_COMMAND_LINES = [
    ("convert", "slt"),
    ("live", "slt", "--raw"),
    ("speak", "slt", "Zorblat won $5.", "-o", "speech.wav"),
    ("analyze", DEMO_CLIP_PATH, "-o", "analysis"),
    ("voices",),
    ("clone", "john", DEMO_CORPUS_DIRECTORY / "john" / "01.opus", DEMO_CORPUS_DIRECTORY / "john" / "02.opus"),
    ("blend", "mix", "slt=0.5", "bdl=0.5"),
    ("install", "slt", "--name", "copy"),
    ("export", "slt", "slt.npz"),
    ("rename", "mine", "yours"),
    ("remove", "mine", "--yes"),
    ("cache",),
    ("check", DEMO_CORPUS_DIRECTORY / "john"),
    ("download", "--help"),
    ("recipe", "--help"),
]
EXTRA_COMMAND_LINES = [
    ("convert", "slt", "--plot"),
    ("serve", "--port", "0", "--no-browser"),
    ("train1", "mine"),
    ("train2", "mine"),
    ("train-pitch", "mine"),
    ("train-text", "mine"),
    ("train-adaptor", "mine"),
    ("eval1", "slt"),
    ("eval2", "slt"),
    ("align", DEMO_CLIP_PATH),
]
# A None entry in `sys.modules` makes the import of that package raise ModuleNotFoundError.
SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split(",")))
from ppgvc.cli import main
sys.exit(main(sys.argv[2:]))
"""


def parse_package_names(requirements):
    return {re.match(r"[\w-]+", requirement)[0].replace("-", "_") for requirement in requirements}


def list_optional_packages():
    """Return the import names of the packages that only the `align`, `plot`, `train` and `web` extras install."""
    project = tomllib.loads((REPOSITORY_DIRECTORY / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    names = parse_package_names(extras["align"] + extras["plot"] + extras["train"] + extras["web"])
    return sorted(names - parse_package_names(project["dependencies"]) - {"ppgvc"})


def run_without_extras(command_line):
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT, ",".join(list_optional_packages()), *command_line],
        input=bytes(3200),  # This is 0.1 s of silence for `live --raw`.
        capture_output=True,
        env=os.environ | {"PYTHONPATH": str(REPOSITORY_DIRECTORY)},
        timeout=240,
    )
    return CommandResult(process.returncode, process.stdout, process.stderr.decode())


def get_command_name(command_line):
    return command_line[0]


def test_optional_packages_are_listed_by_import_name():
    assert set(list_optional_packages()) >= {
        "matplotlib",
        "pocketsphinx",
        "starlette",
        "swift_f0",
        "tensorflow",
    }


def test_every_command_without_extra_is_covered():
    expected_names = {name for name, extra in COMMAND_EXTRAS.items() if extra is None}
    assert set(map(get_command_name, PLAIN_COMMAND_LINES)) >= expected_names


def test_every_command_with_extra_is_covered():
    expected_names = {name for name, extra in COMMAND_EXTRAS.items() if extra is not None}
    assert set(map(get_command_name, EXTRA_COMMAND_LINES)) == expected_names


@pytest.mark.parametrize("command_line", PLAIN_COMMAND_LINES, ids=get_command_name)
def test_plain_command_requires_no_optional_package(cli, command_line):
    assert cli("install", "slt", "--name", "mine").status == 0  # For `rename` and `remove`.
    result = run_without_extras(command_line)
    assert result.status == 0, result.stderr
    assert result.stdout


@pytest.mark.parametrize("command_line", EXTRA_COMMAND_LINES, ids=get_command_name)
def test_missing_extra_is_named_in_error(command_line):
    extra = COMMAND_EXTRAS[get_command_name(command_line)]
    result = run_without_extras(command_line)
    assert result.status == 1
    assert f"'{extra}' extra" in result.stderr
    assert "Traceback" not in result.stderr
