"""The stages that derive a training directory from a published corpus."""

import csv
import json
import logging
import shutil
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from ppgvc.audio.reader import AUDIO_SUFFIXES, read_audio
from ppgvc.audio.writer import write_audio
from ppgvc.config.resources import resolve_data_path
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.corpora.common_voice import PATH_COLUMN, SENTENCE_COLUMN, SPEAKER_COLUMN
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.errors import InputError
from ppgvc.recipe.stages import CommandRunner
from ppgvc.system.files import find_files, open_text, read_text

logger = logging.getLogger(__name__)

PARAMETERS_FILE_NAME = ".recipe.json"
SPEAKER_DIRECTORY_LENGTH = 12
NOISE_PEAK = 0.5
TRIM_THRESHOLD_DB = 20  # below the loudest frame
TRIM_FRAME_SAMPLES = 4096  # A long frame keeps a mouse click under the threshold.
TRIM_MARGIN_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class Preparation(ABC):
    """Creates the directory `output` atomically, and never changes `source`.

    Attributes:
        home: Where the user gets `source`, if no earlier stage creates it.
    """

    source: str
    output: str
    home: str = ""

    def __str__(self) -> str:
        return f"prepare {self.output}"

    def find_missing_input(self) -> str | None:
        """Describe the source that the user has yet to supply, if there is one."""
        if not self.home or resolve_data_path(self.source).is_dir() or resolve_data_path(self.output).exists():
            return None
        return f"{self.source}: {self.home}"

    def run(self, run_command: CommandRunner) -> None:
        source_directory = resolve_data_path(self.source)
        output_directory = resolve_data_path(self.output)
        if output_directory.exists():
            self._require_same_parameters(output_directory)
            logger.info("%s already exists.", output_directory)
            return
        if not source_directory.is_dir():
            raise InputError(f"{source_directory}: no such directory")
        # The name is hidden, so that an interrupted stage adds no recordings to a corpus around it.
        staging_directory = output_directory.with_name(f".{output_directory.name}.partial")
        if staging_directory.exists():
            shutil.rmtree(staging_directory)
        staging_directory.mkdir(parents=True)
        self.write_files(source_directory, staging_directory)
        if not (file_count := len(find_files(staging_directory, AUDIO_SUFFIXES))):
            raise InputError(f"{source_directory}: contains no recordings for {output_directory}")
        (staging_directory / PARAMETERS_FILE_NAME).write_text(self._format_parameters(), encoding="utf-8")
        staging_directory.rename(output_directory)
        logger.info("Wrote %d recordings to %s.", file_count, output_directory)

    @abstractmethod
    def write_files(self, source_directory: Path, output_directory: Path) -> None: ...

    def _format_parameters(self) -> str:
        return json.dumps({name: value for name, value in asdict(self).items() if name not in ("home", "output")})

    def _require_same_parameters(self, output_directory: Path) -> None:
        """A directory without the parameters file is the user's own, and is used as it is."""
        path = output_directory / PARAMETERS_FILE_NAME
        if path.exists() and (parameters := read_text(path)) != self._format_parameters():
            raise InputError(f"{output_directory}: was prepared with {parameters}; delete it to prepare it again")


@dataclass(frozen=True, kw_only=True)
class CorpusCopy(Preparation):
    """Copies a corpus, without the files whose names match a glob in `exclude`."""

    exclude: list[str] = field(default_factory=list)

    def write_files(self, source_directory: Path, output_directory: Path) -> None:
        for path in find_files(source_directory):
            if not any(path.match(pattern, case_sensitive=False) for pattern in self.exclude):
                _copy_file(path, output_directory / path.relative_to(source_directory))


@dataclass(frozen=True, kw_only=True)
class CommonVoiceSubset(Preparation):
    """Copies each speaker's first validated clips of one language into a directory, with their transcripts.

    The speakers are those with the lowest IDs. The IDs are hashes, so that is a random sample.
    """

    max_speakers: int
    max_clips_per_speaker: int

    def write_files(self, source_directory: Path, output_directory: Path) -> None:
        table_path = source_directory / "validated.tsv"
        rows = _read_table(table_path, (SPEAKER_COLUMN, PATH_COLUMN, SENTENCE_COLUMN), "\t")
        clips_by_speaker: dict[str, list[tuple[Path, str]]] = defaultdict(list)
        for speaker, file_name, sentence in rows:
            if not speaker.isalnum():
                raise InputError(f"{table_path}: {SPEAKER_COLUMN} must be alphanumeric, got {speaker[:80]!r}")
            path = source_directory / "clips" / Path(file_name).name
            if len(clips_by_speaker.get(speaker, ())) < self.max_clips_per_speaker and path.is_file():
                clips_by_speaker[speaker].append((path, sentence))
        for speaker in sorted(clips_by_speaker)[: self.max_speakers]:
            for path, sentence in clips_by_speaker[speaker]:
                output_path = output_directory / speaker[:SPEAKER_DIRECTORY_LENGTH] / path.name
                _copy_file(path, output_path)
                output_path.with_suffix(".txt").write_text(sentence, encoding="utf-8")


@dataclass(frozen=True, kw_only=True)
class TrimmedSubset(Preparation):
    """Writes evenly spaced recordings as 16 kHz FLAC, without the silence at their ends and without labels."""

    max_files: int

    def write_files(self, source_directory: Path, output_directory: Path) -> None:
        from librosa.effects import trim

        margin = round(TRIM_MARGIN_SECONDS * ANALYSIS_SAMPLE_RATE)
        for path in subsample_evenly(find_files(source_directory, AUDIO_SUFFIXES), self.max_files):
            try:
                audio, _ = read_audio(path, ANALYSIS_SAMPLE_RATE)
            except InputError as error:
                logger.warning("Skipping %s", error)
                continue
            _, (start, stop) = trim(audio, top_db=TRIM_THRESHOLD_DB, frame_length=TRIM_FRAME_SAMPLES)
            output_path = output_directory / path.relative_to(source_directory).with_suffix(".flac")
            write_audio(output_path, audio[max(0, start - margin) : stop + margin], ANALYSIS_SAMPLE_RATE, "Excerpt")


@dataclass(frozen=True, kw_only=True)
class NoiseExtraction(Preparation):
    """Subtracts every `stride`th recording in the subdirectory `clean` from its noisy version in `noisy`."""

    clean: str
    noisy: str
    stride: int

    def write_files(self, source_directory: Path, output_directory: Path) -> None:
        for clean_path in find_files(source_directory / self.clean, AUDIO_SUFFIXES)[:: self.stride]:
            relative_path = clean_path.relative_to(source_directory / self.clean)
            noisy_path = source_directory / self.noisy / relative_path
            clean, _ = read_audio(clean_path, ANALYSIS_SAMPLE_RATE, strict=True)
            noisy, _ = read_audio(noisy_path, ANALYSIS_SAMPLE_RATE, strict=True)
            if len(noisy) != len(clean) or np.array_equal(noisy, clean):
                raise InputError(f"{noisy_path}: must be {clean_path} with noise added, at the same length")
            noise = noisy - clean
            noise *= NOISE_PEAK / np.abs(noise).max()
            write_audio(output_directory / relative_path.with_suffix(".wav"), noise, ANALYSIS_SAMPLE_RATE, "Noise")


@dataclass(frozen=True, kw_only=True)
class Esc10Subset(Preparation):
    """Copies the clips of ESC-50 that are in ESC-10, whose license allows any use, except the categories `exclude`."""

    exclude: list[str] = field(default_factory=list)

    def write_files(self, source_directory: Path, output_directory: Path) -> None:
        rows = _read_table(source_directory / "meta" / "esc50.csv", ("filename", "category", "esc10"), ",")
        for file_name, category, is_esc10 in rows:
            if is_esc10 == "True" and category not in self.exclude:
                path = source_directory / "audio" / Path(file_name).name
                _copy_file(path, output_directory / path.name)


def _read_table(path: Path, columns: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    """Yield each row's cells in `columns`. Quotes are text, since Common Voice's are unbalanced."""
    with open_text(path) as file:
        reader = csv.DictReader(file, delimiter=delimiter, quoting=csv.QUOTE_NONE, restval="")
        try:
            if not set(columns) <= set(reader.fieldnames or ()):
                raise InputError(f"{path}: must have the columns {', '.join(columns)}")
            for row in reader:
                yield [row[column] for column in columns]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _copy_file(source_path: Path, output_path: Path) -> None:
    output_path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source_path, output_path)
