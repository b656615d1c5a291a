"""`Voice.speak` and `Voice.speak_stream` with the shipped text encoder."""

import pickle
import tracemalloc
from difflib import SequenceMatcher
from itertools import islice, repeat
from pathlib import Path

import numpy as np
import pytest

import ppgvc
from ppgvc.errors import InputError
from ppgvc.storage.archive import NetworkSet, load_networks
from tests.support.recognition import transcribe_words

SENTENCE = "We were away all morning."
FORMATS_DIRECTORY = Path(__file__).parents[1] / "formats"


def measure_voiced_semitones(voice, audio):
    track = voice.f0_tracker.track(audio)
    return 12 * track.log2_f0[track.is_voiced]


@pytest.mark.parametrize("name", ["slt", "bdl"])
def test_speech_is_intelligible_to_another_recognizer(name):
    audio, _ = ppgvc.load(name).speak("The children paid $25 for a book about the history of music.")
    expected = "the children paid twenty five dollars for a book about the history of music"
    assert SequenceMatcher(None, transcribe_words(audio), expected.split()).ratio() >= 0.8


def test_result_is_mono_float32_that_starts_and_ends_in_silence(voice):
    audio, rate = voice.speak(SENTENCE)
    assert (audio.dtype, audio.ndim, rate) == (np.float32, 1, voice.rate)
    assert 0.1 < np.abs(audio).max() < 1
    assert np.abs(audio[: rate // 50]).max() < 0.01
    assert np.abs(audio[-rate // 10 :]).max() < 0.01


def test_stream_of_chunks_equals_whole_text(voice):
    text = "One, two.\n\nThree?"
    np.testing.assert_array_equal(np.concatenate(list(voice.speak_stream(iter(text)))), voice.speak(text)[0])


@pytest.mark.parametrize("speed", [0.25, 0.8, 2, 4])
def test_speed_scales_duration(voice, speed):
    ratio = len(voice.speak(SENTENCE)[0]) / len(voice.speak(SENTENCE, speed=speed)[0])
    assert ratio == pytest.approx(speed, rel=0.1)


def test_pitch_transposes_f0(voice):
    original = measure_voiced_semitones(voice, voice.speak(SENTENCE)[0])
    transposed = measure_voiced_semitones(voice, voice.speak(SENTENCE, pitch=3)[0])
    assert np.median(transposed) - np.median(original) == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("text", ["You are going home", "Is it raining", "Did she stop"])
def test_question_ends_higher_than_statement(voice, text):
    statement = measure_voiced_semitones(voice, voice.speak(f"{text}.")[0])
    question = measure_voiced_semitones(voice, voice.speak(f"{text}?")[0])
    assert np.median(question[-8:]) > np.median(statement[-8:]) + 3
    assert np.median(question[-8:]) > np.median(question) + 2


def test_pause_between_sentences_is_longer_than_at_the_end(voice):
    one, rate = voice.speak("Stop.")
    two, _ = voice.speak("Stop. Stop.")
    assert len(two) - 2 * len(one) > rate / 10


def test_blank_line_lengthens_pause(voice):
    assert len(voice.speak("One.\n\nTwo.")[0]) > len(voice.speak("One.\nTwo.")[0]) + 0.2 * voice.rate


def test_output_rate_keeps_duration(voice):
    resampled = np.concatenate(list(voice.speak_stream(SENTENCE, output_rate=3 * voice.rate)))
    assert len(resampled) == pytest.approx(3 * len(voice.speak(SENTENCE)[0]), abs=3)


def test_endless_text_is_spoken_in_constant_memory(voice):
    blocks = voice.speak_stream(repeat("Go on. "))
    tracemalloc.start()
    try:
        sum(map(len, islice(blocks, 10)))
        initial_bytes, _ = tracemalloc.get_traced_memory()
        sum(map(len, islice(blocks, 60)))
        final_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert final_bytes - initial_bytes < 300_000


def test_pickled_voice_speaks_identically(voice):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(voice)).speak("Yes.")[0], voice.speak("Yes.")[0])


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("Hi", {"speed": 0}, "speed must be"),
        ("Hi", {"speed": float("nan")}, "speed must be"),
        ("Hi", {"speed": "2"}, "speed must be"),
        ("Hi", {"pitch": 100}, "pitch"),
        (None, {}, "text must be a string"),
        (b"Hi", {}, "text must be a string"),
        ([b"Hi"], {}, "text must be a string"),
        ("こんにちは", {}, "こんにちは"),
    ],
)
def test_invalid_request_is_named(voice, text, options, reason):
    with pytest.raises(InputError, match=reason):
        voice.speak(text, **options)


def test_voice_on_another_net1_is_refused_with_remedy():
    with pytest.raises(InputError, match="ppgvc train-text"):
        ppgvc.load(FORMATS_DIRECTORY / "voice-1.npz").speak_stream("Hello.")


def test_stored_text_encoder_of_format_2_speaks_for_its_net1():
    networks = ppgvc.load(FORMATS_DIRECTORY / "voice-1.npz").networks
    audio, rate = ppgvc.Voice(NetworkSet(*networks, *load_networks(FORMATS_DIRECTORY / "text-2.npz"))).speak("Hello.")
    assert len(audio) > rate / 2
    assert np.isfinite(audio).all()
