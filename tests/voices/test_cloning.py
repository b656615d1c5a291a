from pathlib import Path

import numpy as np
import pytest
import soxr

import ppgvc
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.dsp.stft import Grid, stft
from ppgvc.storage.metadata import NET2
from tests.support.files import write_wav
from tests.support.signals import SAMPLE_RATE

REFERENCE_PATHS = sorted(DEMO_CORPUS_DIRECTORY.glob("john/0[123].opus"))
GRID = Grid(SAMPLE_RATE, 10)


def read_speech(paths, rate=SAMPLE_RATE):
    return np.concatenate([ppgvc.read_audio(path, rate)[0] for path in paths])


def convert_evenly(voice, audio):
    """Convert at the voice's own level, so that its gain and its pauses show."""
    return voice.convert(audio, SAMPLE_RATE, dynamics=0)[0]


def compute_spectral_distance_db(first, second):
    """Return the RMS difference of two long-term spectra in 250 Hz bands up to 7 kHz, apart from their levels."""
    spectra = [
        (np.abs(stft(audio, GRID))[:, :280] ** 2).mean(axis=0).reshape(-1, 10).sum(axis=1) for audio in (first, second)
    ]
    return np.std(10 * np.log10(spectra[0] / spectra[1]))


def compute_noise_floor_db(audio):
    return 10 * np.log10(np.percentile((np.abs(stft(audio, GRID)) ** 2).sum(axis=1), 5))


@pytest.fixture(scope="module")
def reference():
    return read_speech(REFERENCE_PATHS)


@pytest.fixture(scope="module")
def cloned_voice(reference, tmp_path_factory):
    return ppgvc.clone(write_wav(tmp_path_factory.mktemp("reference") / "john.wav", reference))


@pytest.fixture(scope="module")
def converted(cloned_voice, clip):
    return convert_evenly(cloned_voice, clip)


def test_clone_has_f0_of_speaker(voice, reference, converted):
    tracks = [voice.f0_tracker.track(audio) for audio in (converted, reference)]
    actual, expected = (np.median(track.log2_f0[track.is_voiced]) for track in tracks)
    assert actual == pytest.approx(expected, abs=0.15)


def test_clone_follows_spectrum_of_reference(cloned_voice, reference):
    filtered = np.convolve(reference, [1, -0.9], "same") / 2
    filtered_voice = ppgvc.clone(write_wav(Path("filtered.wav"), filtered))
    held_out = read_speech(sorted(DEMO_CORPUS_DIRECTORY.glob("john/0[45].opus")))
    expected = np.convolve(held_out, [1, -0.9], "same")
    assert compute_spectral_distance_db(convert_evenly(filtered_voice, held_out), expected) < 3
    assert compute_spectral_distance_db(convert_evenly(cloned_voice, held_out), expected) > 5


def test_level_and_pauses_of_reference_do_not_change_voice(reference, clip, converted):
    padded = np.pad(reference, 10 * SAMPLE_RATE) / 10
    actual = convert_evenly(ppgvc.clone(write_wav(Path("quiet.wav"), padded)), clip)
    assert actual.std() == pytest.approx(converted.std(), rel=0.1)
    assert compute_spectral_distance_db(actual, converted) < 1


def test_steady_noise_of_reference_stays_out_of_voice(reference, clip, converted):
    noisy = reference + reference.std() / 10 * np.random.default_rng(0).standard_normal(len(reference))
    actual = convert_evenly(ppgvc.clone(write_wav(Path("noisy.wav"), noisy)), clip)
    noisy_floor_db = compute_noise_floor_db(noisy * converted.std() / reference.std())
    assert compute_noise_floor_db(actual) < noisy_floor_db - 15


def test_wideband_reference_gives_wideband_voice(reference, clip):
    wideband = soxr.resample(reference, SAMPLE_RATE, 48_000)
    # Modulation mirrors the spectrum around 8 kHz, which gives fricatives an upper band.
    wideband += np.diff(wideband, prepend=0) * np.cos(2 * np.pi * np.arange(len(wideband)) / 3)
    voice = ppgvc.clone(write_wav(Path("wideband.wav"), wideband, 48_000))
    audio, rate = voice.convert(clip, SAMPLE_RATE)
    assert rate == 24_000
    power = (np.abs(stft(audio, voice.grid)) ** 2).mean(axis=0)
    assert power[voice.grid.frequencies_hz > 8500].sum() > 1e-4 * power.sum()


def test_upsampled_reference_gives_16_khz_voice(reference):
    ppgvc.write_audio("upsampled.wav", soxr.resample(reference, SAMPLE_RATE, 48_000), 48_000)
    assert ppgvc.clone("upsampled.wav").rate == 16_000


@pytest.mark.parametrize("kind", ["short", "padded", "silence", "noise", "tone"])
def test_reference_without_enough_speech_is_refused_by_name(cli, reference, kind):
    sample_count = 5 * SAMPLE_RATE
    signals = {
        "short": reference[: 2 * SAMPLE_RATE],
        "padded": np.pad(reference[: 2 * SAMPLE_RATE], sample_count),
        "silence": np.zeros(sample_count),
        "noise": 0.1 * np.random.default_rng(0).standard_normal(sample_count),
        "tone": 0.1 * np.sin(2 * np.pi * 220 * np.arange(sample_count) / SAMPLE_RATE),
    }
    stderr = cli("clone", "mine", write_wav(Path("take.wav"), signals[kind])).stderr
    assert stderr.startswith("error: take.wav: ")
    assert "speech" in stderr
    assert not Path("logdir").exists()


def test_command_stores_same_voice_as_api(cli, reference, cloned_voice):
    assert cli("clone", "Mum's voice", write_wav(Path("a.wav"), reference), "--description", "Warm").status == 0
    assert ppgvc.load("Mum's voice").networks[NET2].digest == cloned_voice.networks[NET2].digest
    entry = ppgvc.list_voices()[0]
    assert (entry["origin"], entry["description"]) == ("cloned", "Warm")


@pytest.mark.parametrize("name", ["mine", "slt"])
def test_name_in_use_is_replaced_only_with_overwrite(cli, voice, reference, name):
    voice.save("logdir/mine/voice.npz")
    path = write_wav(Path("a.wav"), reference[: 5 * SAMPLE_RATE])
    assert "--overwrite" in cli("clone", name, path).stderr
    assert ppgvc.load(name).f0_range == voice.f0_range
    assert cli("clone", name, path, "--overwrite").status == 0
    assert ppgvc.load(name).f0_range != voice.f0_range


def test_whisper_reads_reference_on_request(cli, random_whisper, reference, cloned_voice, monkeypatch):
    monkeypatch.setattr("ppgvc.voices.reference_analysis.MIN_SPEECH_SECONDS", 0)  # Random weights recognize no speech.
    assert cli("clone", "mine", write_wav(Path("a.wav"), reference), "--encoder", "whisper").status == 0
    assert ppgvc.load("mine").networks[NET2].digest != cloned_voice.networks[NET2].digest


def test_help_states_consent_rule(cli, capfd):
    with pytest.raises(SystemExit):
        cli("clone", "--help")
    assert "have the right to use" in " ".join(capfd.readouterr().out.split())


def test_block_length_does_not_change_clone(reference, clip, converted, monkeypatch):
    monkeypatch.setattr("ppgvc.voices.spectral_fitting.BLOCK_FRAMES", 130)
    actual = convert_evenly(ppgvc.clone(write_wav(Path("a.wav"), reference)), clip)
    assert compute_spectral_distance_db(actual, converted) < 0.3
