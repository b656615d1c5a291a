"""Time text to speech on one core, beside Piper's en_US-ljspeech-medium. All times are CPU times.

pip install piper-tts huggingface-hub
python benchmarks/speech.py [--case NAME] [--file SENTENCES]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import onnxruntime
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice
from threadpoolctl import threadpool_limits

import ppgvc
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY

PIPER_REPOSITORY = "rhasspy/piper-voices"
PIPER_MODEL = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
DEMO_TRANSCRIPTS_PATH = DEMO_CORPUS_DIRECTORY / "metadata.csv"


def load_piper_voice() -> PiperVoice:
    """Load Piper's voice with a session of one thread."""
    model_path = hf_hub_download(PIPER_REPOSITORY, PIPER_MODEL)
    voice = PiperVoice.load(model_path, hf_hub_download(PIPER_REPOSITORY, f"{PIPER_MODEL}.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    voice.session = onnxruntime.InferenceSession(model_path, options, ["CPUExecutionProvider"])
    return voice


def measure_cpu_seconds[Result](function: Callable[[str], Result], text: str) -> tuple[float, Result]:
    start_time = time.process_time()
    result = function(text)
    return time.process_time() - start_time, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", default="slt")
    parser.add_argument("--file", type=Path, default=DEMO_TRANSCRIPTS_PATH, help="one sentence in each line")
    args = parser.parse_args()
    sentences = [line.rpartition("|")[2] for line in args.file.read_text(encoding="utf-8").splitlines()]
    voice = ppgvc.load(args.case)
    piper_voice = load_piper_voice()

    def get_first_block(text: str) -> object:
        return next(voice.speak_stream(text))

    def speak_with_ppgvc(text: str) -> float:
        audio, rate = voice.speak(text)
        return len(audio) / rate

    def speak_with_piper(text: str) -> float:
        return sum(len(chunk.audio_float_array) / chunk.sample_rate for chunk in piper_voice.synthesize(text))

    cold_seconds, _ = measure_cpu_seconds(get_first_block, sentences[0])
    warm_seconds = [measure_cpu_seconds(get_first_block, sentence)[0] for sentence in sentences[1:]]
    print(f"first audio of a voice's first text: {1000 * cold_seconds:.0f} ms")
    print(f"of later texts: median {1000 * statistics.median(warm_seconds):.1f}, max {1000 * max(warm_seconds):.1f} ms")

    speak_with_piper(sentences[0])
    # The engines alternate, so that a varying load affects both alike.
    engines = {"ppgvc": speak_with_ppgvc, "Piper": speak_with_piper}
    rounds = [{name: measure_cpu_seconds(speak, sentence) for name, speak in engines.items()} for sentence in sentences]
    for name in engines:
        cpu_seconds, audio_seconds = map(sum, zip(*(results[name] for results in rounds), strict=True))
        print(
            f"{name}: {audio_seconds:.1f} s in {cpu_seconds:.2f} s, {audio_seconds / cpu_seconds:.1f} times real time"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
