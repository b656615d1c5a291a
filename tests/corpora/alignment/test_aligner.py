import shutil
from pathlib import Path

import numpy as np
import pytest

from ppgvc.audio.reader import read_audio
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.corpora.labels import load_labels
from ppgvc.text.phones import TIMIT_FOLDING, TIMIT_PHONES
from tests.support.files import format_textgrid, write_wav
from tests.support.signals import SAMPLE_RATE

SPEAKER_DIRECTORY = DEMO_CORPUS_DIRECTORY / "john"
TRANSCRIPTS = {
    "01": "The old bridge shook whenever a heavy wagon crossed it.",
    "02": "She measured the flour twice before she began to bake.",
}
FOLDED_PHONES = np.array([TIMIT_FOLDING.get(phone, phone) for phone in TIMIT_PHONES])


def compute_frame_agreement(audio_path, reference_audio_path):
    """Return the fraction of 10 ms frames in which the two recordings' labels have the same folded phone."""
    duration_seconds = len(read_audio(reference_audio_path, SAMPLE_RATE)[0]) / SAMPLE_RATE
    times_seconds = np.arange(0, duration_seconds, 0.01)
    phones = load_labels(audio_path, duration_seconds).get_phones(times_seconds)
    reference_phones = load_labels(reference_audio_path, duration_seconds).get_phones(times_seconds)
    return np.mean(FOLDED_PHONES[phones] == FOLDED_PHONES[reference_phones])


def write_utterance(name, audio, transcript, sample_rate=SAMPLE_RATE):
    path = write_wav(Path("corpus", f"{name}.wav"), audio, sample_rate)
    if transcript:
        path.with_suffix(".txt").write_text(transcript)


@pytest.fixture
def transcribed_corpus():
    """Create ./corpus with two transcribed recordings at 22,050 Hz."""
    for name, transcript in TRANSCRIPTS.items():
        audio, sample_rate = read_audio(SPEAKER_DIRECTORY / f"{name}.opus", 22_050)
        write_utterance(name, audio, transcript, sample_rate)


def test_labels_are_written_at_the_original_sample_rate(cli, transcribed_corpus):
    result = cli("align", "corpus")
    assert result.status == 0
    assert result.stdout == "Labeled: 2. Failed: 0.\n"
    for name in TRANSCRIPTS:
        assert compute_frame_agreement(Path(f"corpus/{name}.wav"), SPEAKER_DIRECTORY / f"{name}.opus") > 0.85


def test_second_run_keeps_existing_labels_and_reproduces_missing_ones(cli, transcribed_corpus):
    cli("align", "corpus")
    first_run_labels = Path("corpus/02.phn").read_text()
    Path("corpus/01.phn").write_text("existing labels")
    Path("corpus/02.phn").unlink()

    assert cli("align", "corpus").stdout == "Labeled: 1. Failed: 0.\n"
    assert Path("corpus/01.phn").read_text() == "existing labels"
    assert Path("corpus/02.phn").read_text() == first_run_labels


def test_failed_files_are_reported_and_the_rest_are_aligned(cli, clip):
    audio, _sample_rate = read_audio(SPEAKER_DIRECTORY / "01.opus", SAMPLE_RATE)
    write_utterance("a", audio, TRANSCRIPTS["01"] * 2 + " unquestionably" * 5)
    write_utterance("b", audio, "...")
    write_utterance("c", audio, None)
    write_utterance("d", np.tile(clip, 25), "long")
    write_utterance("e", audio, TRANSCRIPTS["01"])

    result = cli("align", "corpus", "--threads", 1)

    assert result.status == 1
    assert result.stdout == "Labeled: 1. Failed: 4.\n"
    assert "a.wav: its transcript" in result.stderr
    assert "b.wav: its transcript contains no words" in result.stderr
    assert "c.wav: has no transcript" in result.stderr
    assert "d.wav: longer" in result.stderr


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="requires espeak-ng")
@pytest.mark.parametrize(
    ("corpus_name", "audio_glob"), [("librispeech/mini/84", "*.opus"), ("timit-sample/dr2-marc0", "*.wav")]
)
def test_real_speech_agrees_with_reference_labels(cli, real_speech, corpus_name, audio_glob):
    reference_directory = real_speech / corpus_name
    shutil.copytree(
        reference_directory, "corpus", ignore=shutil.ignore_patterns("*.phn"), copy_function=shutil.copyfile
    )
    for directory in Path("corpus").glob("**/"):
        directory.chmod(0o755)  # copytree copies the mode of a read-only source directory.

    assert cli("align", "corpus").status == 0
    agreements = [
        compute_frame_agreement(path, reference_directory / path.relative_to("corpus"))
        for path in Path("corpus").rglob(audio_glob)
    ]
    assert np.mean(agreements) > 0.77


def test_noise_annotation_does_not_change_labels(cli, transcribed_corpus):
    shutil.copy("corpus/01.wav", "corpus/annotated.wav")
    Path("corpus/annotated.txt").write_text(f"[noise] {TRANSCRIPTS['01']} <laugh>")
    cli("align", "corpus", "--threads", 1)
    assert Path("corpus/annotated.phn").read_text() == Path("corpus/01.phn").read_text()


def test_unknown_word_is_labeled_as_unknown_speech(cli, transcribed_corpus):
    Path("corpus/01.txt").write_text(TRANSCRIPTS["01"].replace("wagon", "<unk>"))
    assert cli("align", "corpus/01.wav").status == 0
    phones = Path("corpus/01.phn").read_text().split()[2::3]
    assert phones.count("spn") == 1
    assert "g" not in phones


def test_textgrid_without_phones_is_aligned(cli, transcribed_corpus):
    Path("corpus/01.txt").unlink()
    Path("corpus/01.TextGrid").write_text(format_textgrid([(0, 3, "")]).replace('"word"', f'"{TRANSCRIPTS["01"]}"'))
    assert cli("align", "corpus/01.wav").stdout == "Labeled: 1. Failed: 0.\n"
    assert compute_frame_agreement(Path("corpus/01.wav"), SPEAKER_DIRECTORY / "01.opus") > 0.85


def test_transcript_of_another_sentence_is_reported(cli, transcribed_corpus):
    Path("corpus/01.txt").write_text(TRANSCRIPTS["02"])
    Path("corpus/02.txt").write_text(TRANSCRIPTS["01"])
    result = cli("align", "corpus", "--threads", 1)
    assert result.stdout == "Labeled: 0. Failed: 2.\n"
    assert result.stderr.count("its transcript does not match the audio") == 2
    assert list(Path("corpus").glob("*.phn")) == []
