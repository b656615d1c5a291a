"""Finding a corpus's recordings, their sidecar files and their speakers."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ppgvc.audio.reader import AUDIO_SUFFIXES
from ppgvc.config.resources import resolve_data_path
from ppgvc.corpora.common_voice import SPEAKER_COLUMN, read_table_column
from ppgvc.corpora.textgrid import lacks_phone_tier
from ppgvc.errors import InputError
from ppgvc.system.files import find_files

LABELED_CORPUS_HINT = (
    "TIMIT is sold at https://catalog.ldc.upenn.edu/LDC93S1. For a free corpus, run 'ppgvc download train-clean-5' "
    "and 'ppgvc align datasets/librispeech'"
)
VOICE_CORPUS_HINT = (
    "'ppgvc download slt' downloads one from http://www.festvox.org/cmu_arctic/; any recordings of one speaker work"
)
NO_LABELS_MESSAGE = (
    "no recording has a .phn or .TextGrid label file with phones; 'ppgvc align' creates them from transcripts"
)

SPEAKER_ID_LENGTH = 32  # Common Voice's IDs are hashes of 128 digits.
MAX_DIGEST_FILE_COUNT = 2000
DIGEST_SAMPLE_BYTES = 1 << 16

_TIMIT_DIALECT_PATTERN = re.compile(r"(?i)dr\d")
_LIBRISPEECH_UTTERANCE_PATTERN = re.compile(r"\d+-\d+-\d+")


def find_recordings(data_path: str, missing_corpus_hint: str = VOICE_CORPUS_HINT) -> list[Path]:
    """Return the sorted audio files under a directory, or the single file that `data_path` names.

    Files that differ only in their audio suffixes, such as `SA1.WAV` and `SA1.WAV.wav`, count once.

    Raises:
        InputError: `data_path` does not exist or contains no audio files.
    """
    root = resolve_data_path(data_path)
    if not root.exists():
        raise InputError(f"{root}: no such corpus. {missing_corpus_hint}. Specify another with --data PATH")
    candidates = find_files(root, AUDIO_SUFFIXES) if root.is_dir() else [root]
    recordings_by_stem: dict[Path, Path] = {}
    for path in candidates:
        recordings_by_stem.setdefault(path.with_name(get_recording_stem(path)), path)
    if not recordings_by_stem:
        raise InputError(f"{root}: contains no audio files")
    return list(recordings_by_stem.values())


def find_labeled_recordings(data_path: str) -> list[Path]:
    """Return the recordings that have a label file, and raise `InputError` if there are none."""
    recordings = [path for path in find_recordings(data_path, LABELED_CORPUS_HINT) if find_label_file(path)]
    if not recordings:
        raise InputError(f"{resolve_data_path(data_path)}: {NO_LABELS_MESSAGE}")
    return recordings


def find_label_file(audio_path: Path) -> Path | None:
    """Return a recording's `.TextGrid` if that holds phones, or else its `.phn` file, which `align` may have made."""
    textgrid_path = find_sidecar_file(audio_path, ".TextGrid")
    if textgrid_path and not lacks_phone_tier(textgrid_path):
        return textgrid_path
    return find_sidecar_file(audio_path, ".phn")


def find_sidecar_file(audio_path: Path, *suffixes: str) -> Path | None:
    """Return the first file with the recording's directory and stem and one of `suffixes`, in any usual letter case."""
    stems = _list_case_variants(get_recording_stem(audio_path))
    for suffix in suffixes:
        for stem in stems:
            for suffix_variant in _list_case_variants(suffix):
                path = audio_path.with_name(stem + suffix_variant)
                if os.path.isfile(path):
                    return path
    return None


def get_recording_stem(path: Path) -> str:
    """Return the file name without its suffix, and without a second suffix if that is an audio suffix."""
    name = Path(path.stem)
    return name.stem if name.suffix.lower() in AUDIO_SUFFIXES else name.name


def make_recording_key(name: str) -> str:
    """Return the key that matches a recording's file name to a manifest's entry, which may omit the audio suffix."""
    file_name = name.strip().strip('"').replace("\\", "/").rpartition("/")[2]
    return get_recording_stem(Path(f"{file_name}.wav")).lower()


def infer_speakers(files: Sequence[Path]) -> dict[Path, str]:
    """Map each file to a speaker name.

    The name is the Common Voice or LibriSpeech speaker ID, or else the first directory below the files' common parent
    that is not a TIMIT dialect directory, or else the file name up to its first "_" or "-". Common Voice clips that
    were sorted out of `clips` and have no table take the name of their own directory.
    """
    common_parent = os.path.commonpath([path.parent for path in files])
    # Common Voice's tables are in the parent of its `clips` directory.
    table_directories = [Path(common_parent), Path(os.path.abspath(common_parent)).parent]
    table_directories += sorted({path.parent.parent for path in files if path.parent.name == "clips"})
    listed_speakers = {
        make_recording_key(name): speaker[:SPEAKER_ID_LENGTH]
        for directory in dict.fromkeys(map(Path.resolve, table_directories))
        for name, speaker in read_table_column(directory, SPEAKER_COLUMN)
    }
    return {
        path: listed_speakers.get(make_recording_key(get_recording_stem(path))) or _infer_speaker(path, common_parent)
        for path in files
    }


def compute_corpus_digest(files: Sequence[Path]) -> str:
    """Return a hash of the files' names and sizes, followed by a hash of samples of their content.

    Neither depends on the corpus's location.
    """
    entries = sorted((path.name, path.stat().st_size, path) for path in files)
    listing_hash = hashlib.sha256(repr([(name, size) for name, size, _ in entries]).encode())
    content_hash = hashlib.sha256()
    for _, size, path in entries[:: len(entries) // MAX_DIGEST_FILE_COUNT + 1]:
        with path.open("rb") as file:
            file.seek(max(0, size - DIGEST_SAMPLE_BYTES) // 2)
            content_hash.update(file.read(DIGEST_SAMPLE_BYTES))
    return listing_hash.hexdigest()[:16] + content_hash.hexdigest()[:16]


def is_same_corpus(stored_digest: str, digest: str) -> bool:
    """Compare results of `compute_corpus_digest`. An older checkpoint stores only the hash of names and sizes."""
    return digest.startswith(stored_digest)


def _infer_speaker(path: Path, common_parent: str) -> str:
    parent_names = path.parent.relative_to(common_parent).parts
    directory_names = [name for name in parent_names if not _TIMIT_DIALECT_PATTERN.fullmatch(name)]
    if directory_names and path.stem.startswith("common_voice_") and path.parent.name != "clips":
        return directory_names[-1]
    if directory_names and not _LIBRISPEECH_UTTERANCE_PATTERN.fullmatch(path.stem):
        return directory_names[0]
    return re.split("[_-]", path.stem)[0]


def _list_case_variants(name: str) -> list[str]:
    return list(dict.fromkeys([name, name.upper(), name.lower(), name.title()]))
