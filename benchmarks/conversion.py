"""Time conversion against a Griffin-Lim baseline: by stage, through the API, as a stream and as a command.

python benchmarks/conversion.py [--speech DIRECTORY] [--case NAME] [--encoder net1|whisper] [--long]
"""

import argparse
import cProfile
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import soxr
from measurement import measure_best_time, measure_best_times, measure_command
from threadpoolctl import threadpool_limits

import ppgvc
from ppgvc.audio.reader import AUDIO_SUFFIXES
from ppgvc.audio.writer import write_audio_blocks
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.griffin_lim import GriffinLim
from ppgvc.dsp.mfcc import MelExtractor
from ppgvc.dsp.source_filter import SourceFilterSynthesizer
from ppgvc.dsp.stft import InverseStft
from ppgvc.pipeline.analysis import AnalysisStream
from ppgvc.pipeline.breath import BreathRestorer
from ppgvc.pipeline.consonant_filter import ConsonantPostFilter
from ppgvc.pipeline.content_encoder import Net1Stream
from ppgvc.pipeline.f0_mapping import F0Mapper
from ppgvc.pipeline.f0_tracker import F0Stream
from ppgvc.pipeline.generator import GeneratorStream
from ppgvc.pipeline.level_follower import LevelFollower
from ppgvc.pipeline.mapping import FrameMapper
from ppgvc.pipeline.music_gate import MusicGate
from ppgvc.pipeline.noise_suppressor import NoiseSuppressor
from ppgvc.pipeline.note_sustain import NoteSustainer
from ppgvc.pipeline.postprocessing import PostProcessor
from ppgvc.pipeline.preprocessing import PreProcessor
from ppgvc.pipeline.stream import Stream
from ppgvc.pipeline.synthesis import SynthesisStream
from ppgvc.system.files import find_files

BASELINE_SECONDS = 30
BASELINE_STFT_OPTIONS = {"n_fft": 512, "hop_length": 80, "win_length": 400}
BASELINE_ITERATION_COUNT = 60
PROFILE_SECONDS = 120
PROFILE_SAMPLE_RATE = 44_100
LIVE_BLOCK_MS = 20
SHORT_FILE_COUNT = 200
# Each stage class with its nesting depth. A stage's time includes that of the stages nested in it.
PROFILED_STAGES = [
    (0, Stream),
    (1, PreProcessor),
    (1, AnalysisStream),
    (2, MelExtractor),
    (2, Net1Stream),
    (3, NoiseSuppressor),
    (2, F0Stream),
    (1, FrameMapper),
    (2, F0Mapper),
    (2, NoteSustainer),
    (1, SynthesisStream),
    (2, GeneratorStream),
    (3, SourceFilterSynthesizer),
    (2, ConsonantPostFilter),
    (2, LevelFollower),
    (2, MusicGate),
    (2, BreathRestorer),
    (2, InverseStft),
    (2, GriffinLim),
    (1, PostProcessor),
]


def run_python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


class ConversionBenchmark:
    def __init__(self, case_name: str, encoder: str, speech_directory: Path, output_directory: Path) -> None:
        self.case_name = case_name
        self.encoder = encoder
        self.output_directory = output_directory
        self.voice = ppgvc.load(case_name)
        paths = find_files(speech_directory, AUDIO_SUFFIXES)[:SHORT_FILE_COUNT]
        self.recordings = [ppgvc.read_audio(path, ANALYSIS_SAMPLE_RATE)[0] for path in paths]
        magnitude = np.abs(librosa.stft(self.make_speech(BASELINE_SECONDS), **BASELINE_STFT_OPTIONS))
        self.run_baseline = partial(
            librosa.griffinlim, magnitude, n_iter=BASELINE_ITERATION_COUNT, momentum=0, **BASELINE_STFT_OPTIONS
        )

    def make_speech(self, seconds: float, sample_rate: int = ANALYSIS_SAMPLE_RATE) -> np.ndarray:
        """Concatenate and repeat the recordings to a duration of `seconds`."""
        speech = np.resize(np.concatenate(self.recordings), round(seconds * ANALYSIS_SAMPLE_RATE))
        return soxr.resample(speech, ANALYSIS_SAMPLE_RATE, sample_rate)

    def compare_with_baseline(
        self, audio_seconds: float, workloads: dict[str, Callable[[], object]], repeat_count: int = 3
    ) -> None:
        """Print the speed of each workload, which converts `audio_seconds` of audio, and its speedup."""
        baseline_time, *times = measure_best_times(self.run_baseline, *workloads.values(), repeat_count=repeat_count)
        baseline_speed = BASELINE_SECONDS / baseline_time
        for name, seconds in zip(workloads, times, strict=True):
            speed = audio_seconds / seconds
            print(
                f"{name}: {seconds:.3f} s, {speed:.0f}x real time, "
                f"{speed / baseline_speed:.1f}x the baseline ({baseline_speed:.1f}x real time)"
            )

    def profile_stages(self) -> None:
        """Print the cumulative time of each stage's `push`. The profiler inflates stages with per-frame loops."""
        stream = self.voice.stream(PROFILE_SAMPLE_RATE)
        audio = self.make_speech(PROFILE_SECONDS, PROFILE_SAMPLE_RATE)
        with cProfile.Profile(builtins=False) as profiler:
            stream.push(audio)
        seconds_by_code = {entry.code: entry.totaltime for entry in profiler.getstats()}
        print(f"ms per second of {PROFILE_SAMPLE_RATE} Hz audio:")
        for depth, stage_class in PROFILED_STAGES:
            if seconds := seconds_by_code.get(stage_class.push.__code__):
                print(f"{1000 * seconds / PROFILE_SECONDS:7.2f}  {'  ' * depth}{stage_class.__name__}")

    def measure_api(self) -> None:
        print(f"API, load: {measure_best_time(partial(ppgvc.load, self.case_name)):.3f} s")
        for seconds in (3, 600):
            convert = partial(self.voice.convert, self.make_speech(seconds), ANALYSIS_SAMPLE_RATE, encoder=self.encoder)
            self.compare_with_baseline(seconds, {f"API, {seconds} s": convert})

    def measure_streaming(self) -> None:
        for sample_rate in (16_000, 44_100, 48_000):
            stream = self.voice.stream(sample_rate)
            blocks = self.make_speech(60, sample_rate).reshape(-1, sample_rate * LIVE_BLOCK_MS // 1000)
            output_durations_ms = []
            compute_times_ms = []
            for block in blocks:
                start_time = time.perf_counter()
                output = stream.push(block)
                compute_times_ms.append(1000 * (time.perf_counter() - start_time))
                output_durations_ms.append(1000 * len(output) / stream.rate)
            latency_ms = np.cumsum(LIVE_BLOCK_MS - np.array(output_durations_ms)).max()
            median_ms, p99_ms = np.percentile(compute_times_ms, [50, 99])
            print(
                f"stream, {LIVE_BLOCK_MS} ms blocks at {sample_rate} Hz: algorithmic latency {latency_ms:.0f} ms, "
                f"median {median_ms:.2f} ms, 99th percentile {p99_ms:.2f} ms"
            )

    def make_convert_arguments(self, input_path: Path, thread_count: int = 1) -> list[object]:
        """Return the arguments of a `convert` command that writes to a new directory."""
        output_directory = tempfile.mkdtemp(dir=self.output_directory)
        options = ["-o", output_directory, "--threads", thread_count, "--encoder", self.encoder]
        return ["convert", self.case_name, input_path, *options]

    def run_convert_command(self, input_path: Path, thread_count: int = 1) -> None:
        run_python("-m", "ppgvc", *self.make_convert_arguments(input_path, thread_count))

    def make_command_workloads(self, name: str, input_path: Path) -> dict[str, Callable[[], object]]:
        """Return the conversion of `input_path` on one thread and on two."""
        return {
            f"command, {name}, --threads {thread_count}": partial(self.run_convert_command, input_path, thread_count)
            for thread_count in (1, 2)
        }

    def measure_single_files(self) -> None:
        inputs = [("3 s.wav", 3, 16_000), ("10 min.wav", 600, 16_000), ("10 min.mp3", 600, 44_100)]
        for name, seconds, sample_rate in inputs:
            path = self.output_directory / name
            ppgvc.write_audio(path, self.make_speech(seconds, sample_rate), sample_rate)
            self.compare_with_baseline(seconds, self.make_command_workloads(f"{name} at {sample_rate} Hz", path))
        print(f"import tensorflow: {measure_best_time(partial(run_python, '-c', 'import tensorflow')):.3f} s")

    def measure_short_files(self) -> None:
        directory = self.output_directory / "short"
        recordings = list(itertools.islice(itertools.cycle(self.recordings), SHORT_FILE_COUNT))
        for index, audio in enumerate(recordings):
            ppgvc.write_audio(directory / f"{index}.flac", audio, ANALYSIS_SAMPLE_RATE)
        workloads = self.make_command_workloads(f"{SHORT_FILE_COUNT} files", directory)
        self.compare_with_baseline(sum(map(len, recordings)) / ANALYSIS_SAMPLE_RATE, workloads)

    def measure_long_files(self) -> None:
        segments = [
            audio[start:stop] for audio in self.recordings for start, stop in librosa.effects.split(audio, top_db=30)
        ]
        one_minute = np.resize(np.concatenate(segments), 60 * ANALYSIS_SAMPLE_RATE)
        path = self.output_directory / "long.wav"
        usages = []

        def convert_long_file() -> None:
            usages.append(measure_command(self.make_convert_arguments(path)))

        for minutes in (18, 180):
            write_audio_blocks(path, [one_minute] * minutes, ANALYSIS_SAMPLE_RATE)
            name = f"command, {minutes} min without pauses"
            self.compare_with_baseline(60 * minutes, {name: convert_long_file}, repeat_count=1)
            print(f"{name}: peak memory {usages[-1].peak_rss_bytes / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, default=DEMO_CORPUS_DIRECTORY, help="a directory of short recordings")
    parser.add_argument("--case", default="slt")
    parser.add_argument("--encoder", choices=["net1", "whisper"], default="net1", help="the content encoder for files")
    parser.add_argument("--long", action="store_true", help="also convert 18 minutes and 3 hours, with peak memory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, threadpool_limits(1):
        benchmark = ConversionBenchmark(arguments.case, arguments.encoder, arguments.speech, Path(directory))
        benchmark.profile_stages()
        benchmark.measure_api()
        benchmark.measure_streaming()
        benchmark.measure_single_files()
        benchmark.measure_short_files()
        if arguments.long:
            benchmark.measure_long_files()


if __name__ == "__main__":
    main()
