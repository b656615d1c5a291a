import hashlib
from pathlib import Path

import pytest

from ppgvc.config.schema import Settings, Train1
from ppgvc.corpora.discovery import compute_corpus_digest, find_label_file, infer_speakers, is_same_corpus
from ppgvc.data_load import load_data
from ppgvc.errors import InputError
from tests.support.files import format_textgrid


def list_relative_paths(mode):
    files = load_data(mode, Settings(train1=Train1(data="corpus")))
    return [Path(file).relative_to("corpus").as_posix() for file in files]


def test_timit_is_found_despite_mixed_case_and_duplicate_suffixes():
    for name in (
        "data/TRAIN/DR1/A/SA1.WAV",
        "data/TRAIN/DR1/A/SA1.WAV.wav",
        "data/TRAIN/DR1/A/SA1.PHN",
        "data/TRAIN/DR1/B/SA1.WAV.wav",
        "data/TRAIN/DR1/B/SA1.PHN",
        "data/TRAIN/DR1/B/unlabeled.wav",
        "data/Test/dr2/c/sa1.wav",
        "data/Test/dr2/c/sa1.phn",
    ):
        path = Path("corpus", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert list_relative_paths("train1") == ["data/TRAIN/DR1/A/SA1.WAV", "data/TRAIN/DR1/B/SA1.WAV.wav"]
    assert list_relative_paths("test1") == ["data/Test/dr2/c/sa1.wav"]


def test_missing_corpus_error_gives_a_source_and_the_flag():
    with pytest.raises(InputError, match=r"timit: no such corpus.*ldc\.upenn.*--data"):
        load_data("train1")


def test_digest_detects_edit_that_keeps_file_size():
    path = Path("a.wav")
    path.write_bytes(b"old")
    old_digest = compute_corpus_digest([path])
    path.write_bytes(b"new")
    assert not is_same_corpus(old_digest, compute_corpus_digest([path]))


def test_digest_matches_older_digest_of_names_and_sizes():
    Path("a.wav").write_bytes(b"old")
    stored_digest = hashlib.sha256(b"[('a.wav', 3)]").hexdigest()[:16]
    assert is_same_corpus(stored_digest, compute_corpus_digest([Path("a.wav")]))


def test_textgrid_takes_precedence_only_if_it_holds_phones():
    Path("a.phn").touch()
    Path("a.TextGrid").write_text(format_textgrid([(0, 1, "")]))
    assert find_label_file(Path("a.wav")) == Path("a.phn")
    Path("a.TextGrid").write_text(format_textgrid([(0, 1, "aa")]))
    assert find_label_file(Path("a.wav")) == Path("a.TextGrid")


def test_common_voice_speakers_come_from_tables():
    Path("en/clips").mkdir(parents=True)
    Path("en/train.tsv").write_text("client_id\tpath\nann\tcommon_voice_1.mp3\nbob\tcommon_voice_2.mp3\n")
    Path("en/clip_durations.tsv").write_text("clip\tduration[ms]\ncommon_voice_1.mp3\t100\n")
    files = [Path("en/clips/common_voice_1.mp3"), Path("en/clips/common_voice_2.wav")]
    assert list(infer_speakers(files).values()) == ["ann", "bob"]


def test_common_voice_clips_in_a_mixed_corpus_take_their_own_directory_as_speaker():
    names = ["cv/ann/common_voice_en_1.mp3", "cv/bob/common_voice_en_2.mp3", "eve/take/1.wav", "p226_001.wav"]
    assert list(infer_speakers([Path("corpus", name) for name in names]).values()) == ["ann", "bob", "eve", "p226"]
