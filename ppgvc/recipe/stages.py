"""The stages that run commands of ppgvc. Each of those commands resumes or skips its own work."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ppgvc.config.resources import resolve_data_path
from ppgvc.corpora.discovery import find_label_file, find_recordings
from ppgvc.errors import InputError
from ppgvc.networks.whisper_store import is_whisper_installed

MIN_ALIGNED_FRACTION = 0.9

# Runs a ppgvc command with these arguments, and returns its exit status.
type CommandRunner = Callable[[Sequence[str]], int]


class Stage(Protocol):
    """One step of a recipe. Running it again continues it, and changes nothing once it is complete."""

    def __str__(self) -> str:
        """Return a line for the log."""

    def run(self, run_command: CommandRunner) -> None: ...


@dataclass(frozen=True)
class CommandStage:
    """Runs a command line, such as `train-adaptor base`."""

    command: str

    def __str__(self) -> str:
        return self.command

    def run(self, run_command: CommandRunner) -> None:
        try:
            arguments = shlex.split(self.command)
        except ValueError as error:
            raise InputError(f"{self.command!r} is not a valid command line: {error}") from None
        if status := run_command(arguments):
            raise InputError(f"{self.command!r} exited with status {status}")


@dataclass(frozen=True)
class DownloadStage:
    """Runs `download` for each of `names`. An installed Whisper is kept, as an existing corpus is."""

    names: list[str]

    def __str__(self) -> str:
        return f"download {' '.join(self.names)}"

    def run(self, run_command: CommandRunner) -> None:
        if names := [name for name in self.names if name != "whisper" or not is_whisper_installed()]:
            CommandStage(shlex.join(["download", *names])).run(run_command)


@dataclass(frozen=True)
class RequiredDirectory:
    """The directory `source`, which the user gets from `home`, and which a later command reads."""

    source: str
    home: str

    def __str__(self) -> str:
        return f"require {self.source}"

    def find_missing_input(self) -> str | None:
        return None if resolve_data_path(self.source).is_dir() else f"{self.source}: {self.home}"

    def run(self, run_command: CommandRunner) -> None:
        """Do nothing: the runner calls `find_missing_input` before the first stage."""


@dataclass(frozen=True)
class AlignStage:
    """Runs `align`, and tolerates the few recordings of a large corpus that do not match their transcripts."""

    corpus: str

    def __str__(self) -> str:
        return f"align {self.corpus}"

    def run(self, run_command: CommandRunner) -> None:
        run_command(["align", self.corpus])
        files = find_recordings(self.corpus)
        labeled_count = len(list(filter(find_label_file, files)))
        if labeled_count < MIN_ALIGNED_FRACTION * len(files):
            raise InputError(
                f"{resolve_data_path(self.corpus)}: at least {MIN_ALIGNED_FRACTION:.0%} of the recordings must be "
                f"aligned, got {labeled_count} of {len(files)}"
            )
