import numpy as np
import pytest
from scipy import signal

from ppgvc.pipeline.breath import BreathDetector, BreathRestorer
from ppgvc.pipeline.frames import SourceFrames
from ppgvc.text.phones import SILENCE_INDEX
from tests.pipeline.support import convert_signal, measure_gain_db
from tests.support.signals import SAMPLE_RATE, compute_rms

SPEECH_POWER = 5e-3
ROOM_TONE_POWER = 1e-7
BREATH_POWER = 1e-4


def detect_breaths(pause_powers, f0_confidence=0):
    """Return the power to restore in each frame of a pause that follows speech."""
    detector = BreathDetector(hop_ms=10)
    for _ in range(50):
        detector.observe_frame(SPEECH_POWER, f0_confidence=1, silence_posterior=0)
    return np.array([detector.observe_frame(power, f0_confidence, silence_posterior=1) for power in pause_powers])


@pytest.mark.parametrize("is_live", [False, True])
def test_breath_keeps_its_level_and_stays_unvoiced(voice, clip, is_live):
    rng = np.random.default_rng(0)
    band_pass = signal.butter(2, (500, 3000), "bandpass", fs=SAMPLE_RATE, output="sos")
    breath = signal.sosfilt(band_pass, rng.normal(size=SAMPLE_RATE // 2)) * np.hanning(SAMPLE_RATE // 2)
    pause = np.pad(breath * compute_rms(clip) / compute_rms(breath) / 15, SAMPLE_RATE // 4)
    pause += rng.normal(0, 1e-4, len(pause))
    converted_pause = convert_signal(voice, np.concatenate([clip, pause]), is_live)[len(clip) :]
    assert abs(measure_gain_db(pause, converted_pause)) < 6
    assert not voice.f0_tracker.track(converted_pause).is_voiced.any()


def test_rise_out_of_quiet_pause_is_breath():
    restored = detect_breaths(np.repeat([ROOM_TONE_POWER, BREATH_POWER], 30))
    np.testing.assert_allclose(restored[35:], BREATH_POWER, rtol=0.05)


@pytest.mark.parametrize(
    "pause_powers",
    [
        pytest.param(np.full(300, ROOM_TONE_POWER), id="room tone"),
        pytest.param(np.geomspace(SPEECH_POWER, ROOM_TONE_POWER, 60), id="reverberation"),
        pytest.param(np.repeat([ROOM_TONE_POWER, BREATH_POWER, ROOM_TONE_POWER], [30, 3, 30]), id="click"),
        pytest.param(np.repeat([1e-4, 2e-3] * 5, 20), id="background music"),
    ],
)
def test_other_sounds_in_pause_are_not_breaths(pause_powers):
    assert not detect_breaths(pause_powers).any()


def test_voiced_sound_is_not_breath():
    assert not detect_breaths(np.repeat([ROOM_TONE_POWER, BREATH_POWER], 30), f0_confidence=0.4).any()


def test_lasting_noise_is_not_breath():
    assert not detect_breaths(np.repeat([ROOM_TONE_POWER, BREATH_POWER], [30, 500]))[190:].any()


@pytest.mark.parametrize(("frame_count", "is_breath"), [(9, False), (40, True), (300, False)])
def test_in_a_file_only_a_sound_as_long_as_a_breath_is_restored(voice, frame_count, is_breath):
    power = np.repeat([ROOM_TONE_POWER, BREATH_POWER, ROOM_TONE_POWER], [30, frame_count, 30])
    encoder = voice.content_encoder
    posteriors = np.eye(len(encoder.phones))[np.full(len(power), SILENCE_INDEX)]
    zeros = np.zeros(len(power))
    mel_power = np.ones((len(power), encoder.features.n_mels))
    source = SourceFrames(zeros, posteriors, zeros, zeros, mel_power * np.arange(encoder.features.n_mels) ** 2, power)
    spectrogram = np.zeros((len(power), voice.grid.bins), np.complex64)
    BreathRestorer(voice.grid, voice.models.mel_to_density, is_live=False).push(source, spectrogram, dynamics=1)
    assert spectrogram.any() == is_breath
