import shutil
from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.config.schema import Settings
from ppgvc.corpora.validation import validate_corpus
from tests.support.files import write_wav
from tests.support.signals import SAMPLE_RATE


@pytest.fixture
def expected_problems(clip):
    """Create ./corpus with 20 valid and 9 invalid files, and map each invalid file's stem to its expected message."""
    shutil.copytree(DEMO_CORPUS_DIRECTORY / "john", "corpus")
    valid_labels = f"0 {len(clip)} aa\n"
    noise = np.random.default_rng(0).normal(0, 0.01, len(clip))
    cases = {
        "unlabeled": (clip, None, "has no .phn"),
        "unknown": (clip, f"0 {len(clip)} zz\n", "unknown phone 'zz'"),
        "below_zero": (clip, f"-1 {len(clip)} aa\n", "negative"),
        "duplicate": (clip, "0 900 s\n" + valid_labels, "overlap"),
        "rate": (clip, f"0 {3 * len(clip)} aa\n", "another rate"),
        "partial": (clip, valid_labels, "truncated"),
        "zeros": (0 * clip, valid_labels, "silent"),
        "noise": (noise, valid_labels, "no speech"),
        "clipped": (np.clip(10 * clip, -0.9, 0.9), valid_labels, "heavily clipped"),
    }
    for stem, (audio, labels, _message) in cases.items():
        path = write_wav(Path(f"corpus/{stem}.wav"), audio)
        if labels:
            path.with_suffix(".phn").write_text(labels)
    truncated_path = Path("corpus/partial.wav")
    truncated_path.write_bytes(truncated_path.read_bytes()[:9999])
    return {stem: message for stem, (_audio, _labels, message) in cases.items()}


def test_report_lists_every_invalid_file_with_its_reason(cli, expected_problems):
    result = cli("check", "corpus")
    *problem_lines, summary = result.stdout.splitlines()
    assert result.status == 1
    assert summary.startswith("Usable: 20 of 29 files")
    for line, stem in zip(problem_lines, sorted(expected_problems), strict=True):
        assert line.startswith(str(Path("corpus", stem)))
        assert expected_problems[stem] in line


def test_no_labels_flag_checks_only_the_audio(cli, expected_problems):
    assert "Left out: 4" in cli("check", "corpus", "--no-labels").stdout


def test_valid_corpus_passes_without_writing_a_cache(cli):
    result = cli("check", DEMO_CORPUS_DIRECTORY)
    assert result.status == 0
    assert result.stderr == ""
    assert result.stdout.startswith("Usable: 60 of 60 files")
    assert not Path("logdir").exists()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [(["empty"], "contains no audio"), (["short"], "too little speech"), (["short", "--labels"], "ppgvc align")],
)
def test_unusable_corpus_is_rejected(cli, clip, arguments, expected_message):
    Path("empty").mkdir()
    write_wav(Path("short/a.wav"), clip[: 2 * SAMPLE_RATE])
    result = cli("check", *arguments)
    assert result.status == 1
    assert expected_message in result.stderr


@pytest.mark.parametrize("gain", [0.003, 1])
def test_low_level_light_clipping_and_dc_offset_are_accepted(clip, gain):
    clipping_level = 0.7 * np.abs(clip).max()
    write_wav(Path("a.wav"), gain * np.clip(np.tile(clip, 2), -clipping_level, clipping_level) + 0.1)
    report = validate_corpus("a.wav", Settings())
    assert report.problems == []
    assert report.rejection_reason is None
    assert report.output_sample_rate == 16_000


def test_real_truncated_file_is_reported(cli, real_speech):
    assert "si2096.wav: truncated" in cli("check", real_speech / "damaged").stdout


def test_real_timit_sample_passes(cli, real_speech):
    assert cli("check", real_speech / "timit-sample").status == 0


def test_real_wideband_corpus_selects_24_khz(real_speech):
    report = validate_corpus(str(real_speech / "kathleen"), Settings())
    assert report.problems == []
    assert report.output_sample_rate == 24_000
