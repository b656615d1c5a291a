from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ppgvc import read_audio
from ppgvc.errors import InputError
from ppgvc.recipe.preparation import CommonVoiceSubset, CorpusCopy, Esc10Subset, NoiseExtraction, TrimmedSubset
from ppgvc.recipe.stages import AlignStage
from ppgvc.system.files import find_files
from tests.support.files import write_wav
from tests.support.signals import make_tone

NOISE_EXTRACTION = NoiseExtraction(source="in", output="out", clean="clean", noisy="noisy", stride=2)
COMMON_VOICE_SUBSET = CommonVoiceSubset(source="in", output="out", max_speakers=2, max_clips_per_speaker=2)


def write_files(text_by_path):
    for path, text in text_by_path.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def list_output_files():
    return [path.relative_to("out").as_posix() for path in find_files(Path("out"))]


def test_common_voice_subset_limits_speakers_and_clips():
    rows = ["c\t1.mp3\tOne", "b\tabsent.mp3\tTwo", 'b\t3.mp3\t"Three', "b\t4.mp3\tFour", "b\t5.mp3\tV", "a\t6.mp3\tSix"]
    write_files({"in/validated.tsv": "\n".join(["client_id\tpath\tsentence", *rows])})
    write_files({f"in/clips/{number}.mp3": "audio" for number in range(7)})
    COMMON_VOICE_SUBSET.run(None)
    assert [name for name in list_output_files() if name.endswith(".mp3")] == ["a/6.mp3", "b/3.mp3", "b/4.mp3"]
    assert Path("out/b/3.txt").read_text() == '"Three'


@pytest.mark.parametrize(
    ("table", "message"),
    [("path\tsentence\n", "must have the columns"), ("client_id\tpath\tsentence\n../a\t1.mp3\tOne", "alphanumeric")],
)
def test_invalid_common_voice_table_is_named(table, message):
    write_files({"in/validated.tsv": table})
    with pytest.raises(InputError, match=rf"validated\.tsv: .*{message}"):
        COMMON_VOICE_SUBSET.run(None)


def test_esc10_subset_omits_other_clips_and_excluded_categories():
    table = "filename,category,esc10\n1.wav,rain,True\n2.wav,sneezing,True\n3.wav,wind,False\n"
    write_files({"in/meta/esc50.csv": table} | {f"in/audio/{number}.wav": "audio" for number in (1, 2, 3)})
    Esc10Subset(source="in", output="out", exclude=["sneezing"]).run(None)
    assert list_output_files() == ["1.wav"]


def test_trimmed_subset_keeps_the_sound_and_skips_unreadable_files():
    for name in "abc":
        write_wav(Path(f"in/{name}.wav"), np.pad(make_tone(200, 1), 32_000))
    write_files({"in/d.wav": "text", "in/e.wav": "text", "in/a.phn": "0 1 h#"})
    TrimmedSubset(source="in", output="out", max_files=3).run(None)
    assert list_output_files() == ["a.flac", "c.flac"]
    audio, rate = read_audio("out/a.flac")
    assert 1.2 < len(audio) / rate < 1.6
    assert np.sum(audio**2) == pytest.approx(np.sum(make_tone(200, 1) ** 2), rel=0.01)


def test_noise_extraction_is_atomic_and_recovers_the_noise():
    speech = make_tone(200, 0.2)
    noise = np.random.default_rng(0).normal(0, 0.02, len(speech))
    for name in "abc":
        write_wav(Path(f"in/clean/{name}.wav"), speech)
    write_wav(Path("in/noisy/a.wav"), speech + noise)
    with pytest.raises(InputError, match=r"c\.wav"):
        NOISE_EXTRACTION.run(None)
    assert not Path("out").exists()
    write_wav(Path("in/noisy/c.wav"), speech + noise)
    NOISE_EXTRACTION.run(None)
    assert list_output_files() == ["a.wav", "c.wav"]
    assert np.corrcoef(read_audio("out/c.wav")[0], noise)[0, 1] > 0.999


def test_output_of_other_parameters_is_refused_and_kept():
    write_files({"in/a.wav": "audio", "in/a.PHN": "labels"})
    stage = CorpusCopy(source="in", output="out", exclude=["*.phn"])
    stage.run(None)
    with pytest.raises(InputError, match="delete it to prepare it again"):
        replace(stage, exclude=[]).run(None)
    assert list_output_files() == ["a.wav"]


def test_alignment_fails_if_many_recordings_stay_unlabeled():
    write_files({"in/a.wav": "audio", "in/a.phn": "labels", "in/b.wav": "audio"})
    with pytest.raises(InputError, match="got 1 of 2"):
        AlignStage("in").run(lambda arguments: 1)
