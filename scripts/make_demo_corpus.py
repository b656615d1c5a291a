"""Regenerate ppgvc/demo: synthesize the sentences below with Piper, and align their phones with PocketSphinx.

pip install piper-tts huggingface_hub
python scripts/make_demo_corpus.py
"""

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from ppgvc.audio.writer import write_audio
from ppgvc.config.resources import DEMO_CLIP_PATH, DEMO_CORPUS_DIRECTORY
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.corpora.alignment.aligner import align_recording

PIPER_REPOSITORY = "rhasspy/piper-voices"
PIPER_MODELS = {"ljspeech": "en_US-ljspeech-medium", "john": "en_US-john-medium", "cori": "en_GB-cori-high"}
SENTENCE_PADDING_SAMPLES = 3000
OUTPUT_GAIN = 0.5
METADATA_COMMENT = "Synthetic speech, made with Piper"

DEMO_CLIP_SPEAKER = "john"
DEMO_CLIP_TEXT = "This voice was made by a machine. In a moment, you will hear the same words from another speaker."
SENTENCES = """\
The old bridge shook whenever a heavy wagon crossed it.
She measured the flour twice before she began to bake.
A thin fog hung over the harbor until noon.
George pushed the yellow boat out into the bay.
Would you please bring those books back by Thursday?
The children enjoyed the noise of the summer storm.
We found a good path through the thick woods.
His usual chair stood empty beside the window.
Five brown cows were grazing near the church.
Nobody knew how long the journey would take.
The judge thought the question was rather foolish.
Put the sugar and the cheese on the top shelf.
A sharp wind blew the ashes across the garage floor.
My brother paints small pictures of ships and islands.
They chose a quiet village with a view of the valley.
Is there enough oil left to light the lamp?
The young singer took a deep breath and smiled.
Each morning he walks his dog along the river.
That zebra ran much faster than I had imagined.
Who left this huge box of toys in the kitchen?
""".splitlines()


def load_piper_voice(model_name: str) -> PiperVoice:
    locale, speaker, quality = model_name.split("-")
    stem = f"en/{locale}/{speaker}/{quality}/{model_name}"
    model_path = hf_hub_download(PIPER_REPOSITORY, f"{stem}.onnx")
    config_path = hf_hub_download(PIPER_REPOSITORY, f"{stem}.onnx.json")
    return PiperVoice.load(model_path, config_path)


def synthesize_speech(voice: PiperVoice, text: str) -> np.ndarray:
    """Return (samples,) at 16 kHz, with silence around each sentence."""
    sentences = [np.pad(chunk.audio_float_array, SENTENCE_PADDING_SAMPLES) for chunk in voice.synthesize(text)]
    return OUTPUT_GAIN * soxr.resample(np.concatenate(sentences), voice.config.sample_rate, ANALYSIS_SAMPLE_RATE)


def main() -> None:
    transcript_lines = [f"{number:02}|{text}\n" for number, text in enumerate(SENTENCES, 1)]
    (DEMO_CORPUS_DIRECTORY / "metadata.csv").write_text("".join(transcript_lines), encoding="utf-8")
    for speaker, model_name in PIPER_MODELS.items():
        voice = load_piper_voice(model_name)
        if speaker == DEMO_CLIP_SPEAKER:
            audio = synthesize_speech(voice, DEMO_CLIP_TEXT)
            write_audio(DEMO_CLIP_PATH, audio, ANALYSIS_SAMPLE_RATE, METADATA_COMMENT)
        for number, text in enumerate(SENTENCES, 1):
            path = DEMO_CORPUS_DIRECTORY / speaker / f"{number:02}.opus"
            write_audio(path, synthesize_speech(voice, text), ANALYSIS_SAMPLE_RATE, METADATA_COMMENT)
            align_recording(path, text)


if __name__ == "__main__":
    main()
