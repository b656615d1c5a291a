"""Measure the HTTP API against the Python API, the other routes, behavior under load, and WebSocket round trips.

python benchmarks/web.py [--speech DIRECTORY]
"""

import argparse
import itertools
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil
from measurement import launch_command, measure_best_time, measure_best_times, sample_memory
from threadpoolctl import threadpool_limits
from websockets.sync.client import connect

import ppgvc
from ppgvc.audio.reader import AUDIO_SUFFIXES
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.system.files import find_files

MAX_FILE_COUNT = 60
DURATIONS_SECONDS = (3, 60, 600)
CLIENT_COUNT = 8
REQUEST_TIMEOUT_SECONDS = 600
PAGE_REQUEST_INTERVAL_SECONDS = 0.05
PAGE_REQUESTS_PER_SHORT_FILE = 20
LIVE_BLOCK_MS = 20
LIVE_BLOCK_COUNT = 1000
LIVE_BLOCKS_PER_VOICE = 50
REFERENCE_SECONDS = 10
SENTENCE = "The children laughed, threw pebbles, and asked whether the old bridge was around the next bend. "
SENTENCE_COUNTS = (1, 100)


def read_speech(directory: Path) -> np.ndarray:
    """Return the first MAX_FILE_COUNT recordings in `directory`, concatenated to (samples,)."""
    paths = find_files(directory, AUDIO_SUFFIXES)[:MAX_FILE_COUNT]
    return np.concatenate([ppgvc.read_audio(path, ANALYSIS_SAMPLE_RATE)[0] for path in paths])


def encode_wav(audio: np.ndarray) -> bytes:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "speech.wav")
        ppgvc.write_audio(path, audio, ANALYSIS_SAMPLE_RATE)
        return path.read_bytes()


def post_audio(client: httpx.Client, route: str, wav_bytes: bytes) -> None:
    client.post(route, content=wav_bytes).raise_for_status()


def benchmark_http_overhead(client: httpx.Client, voice: ppgvc.Voice, audio: np.ndarray) -> None:
    wav_bytes = encode_wav(audio)
    compare_with_python(
        f"convert {len(audio) // ANALYSIS_SAMPLE_RATE} s",
        lambda: voice.convert(audio, ANALYSIS_SAMPLE_RATE),
        lambda: post_audio(client, "/api/convert", wav_bytes),
    )


def compare_with_python(label: str, call_python: Callable[[], object], call_http: Callable[[], object]) -> None:
    with threadpool_limits(1):
        python_seconds, http_seconds = measure_best_times(call_python, call_http)
    print(
        f"{label}: Python {python_seconds:.3f} s, HTTP {http_seconds:.3f} s, ratio {http_seconds / python_seconds:.2f}"
    )


def benchmark_speech(client: httpx.Client, voice: ppgvc.Voice, sentence_count: int) -> None:
    text = SENTENCE * sentence_count
    for route, body in [("/api/speak", {"text": text}), ("/v1/audio/speech", {"input": text})]:
        compare_with_python(
            f"{route}, {len(text)} characters",
            lambda: voice.speak(text),
            lambda route=route, body=body: client.post(route, json=body).raise_for_status(),
        )


def benchmark_other_routes(client: httpx.Client, audio: np.ndarray) -> None:
    """Print the response time of the remaining routes. `audio` is the upload, of which cloning takes the start."""
    wav_bytes = encode_wav(audio)
    reference_bytes = encode_wav(audio[: REFERENCE_SECONDS * ANALYSIS_SAMPLE_RATE])
    for method, route, content in [
        ("POST", "/api/plot", wav_bytes),
        ("POST", "/api/analyze", wav_bytes),
        ("POST", "/api/transcode", wav_bytes),
        ("POST", "/api/voices/clone/clone?overwrite=true", reference_bytes),
        ("POST", "/api/voices/blend/blend?overwrite=true", json.dumps({"slt": 1, "bdl": 1})),
        ("GET", "/api/voices/slt/preview", None),
        ("GET", "/api/voices", None),
        ("GET", "/api/status", None),
    ]:
        request = client.build_request(method, route, content=content)
        seconds = measure_best_time(lambda request=request: client.send(request).raise_for_status())
        print(f"{method} {request.url.path}: {1000 * seconds:.0f} ms")


def benchmark_concurrent_clients(
    client: httpx.Client, server: psutil.Process, audio: np.ndarray, short_audio: np.ndarray
) -> None:
    """Print the total time, the memory, and the delays of the page and of a short file during long conversions."""
    wav_bytes = encode_wav(audio)
    short_wav_bytes = encode_wav(short_audio)
    page_times_ms = []
    short_times_ms = []
    with ThreadPoolExecutor(CLIENT_COUNT) as pool, sample_memory(server) as rss_samples:
        start_time = time.perf_counter()
        futures = [pool.submit(post_audio, client, "/api/convert", wav_bytes) for _ in range(CLIENT_COUNT)]
        while not all(future.done() for future in futures):
            page_times_ms.append(1000 * measure_best_time(lambda: client.get("/").raise_for_status(), repeat_count=1))
            if len(page_times_ms) % PAGE_REQUESTS_PER_SHORT_FILE == 1:
                short_seconds = measure_best_time(lambda: post_audio(client, "/api/convert", short_wav_bytes), 1)
                short_times_ms.append(1000 * short_seconds)
            time.sleep(PAGE_REQUEST_INTERVAL_SECONDS)
        total_seconds = time.perf_counter() - start_time
    for future in futures:
        future.result()
    print(
        f"{CLIENT_COUNT} clients, {len(audio) // ANALYSIS_SAMPLE_RATE} s each: {total_seconds:.1f} s, "
        f"{rss_samples[0] / 1e6:.0f} to {max(rss_samples) / 1e6:.0f} MB, "
        f"page response median {np.median(page_times_ms):.0f} ms, maximum {max(page_times_ms):.0f} ms, "
        f"short file at most {max(short_times_ms):.0f} ms"
    )


def benchmark_live_round_trip(server_url: str, speech: np.ndarray) -> None:
    """Print the round trip of an ordinary block, and of the first block after a change of voice."""
    blocks = np.resize(speech, (LIVE_BLOCK_COUNT, ANALYSIS_SAMPLE_RATE * LIVE_BLOCK_MS // 1000))
    socket_url = f"{server_url.replace('http', 'ws')}api/live?rate={ANALYSIS_SAMPLE_RATE}"
    round_trip_times_ms = []
    voice_change_times_ms = []
    voice_names = itertools.cycle(["bdl", "slt"])
    with connect(socket_url, proxy=None) as connection:
        for block_number, block in enumerate(blocks, 1):
            start_time = time.perf_counter()
            times_ms = round_trip_times_ms
            if block_number % LIVE_BLOCKS_PER_VOICE == 0:
                connection.send(json.dumps({"voice": next(voice_names)}))
                times_ms = voice_change_times_ms
            connection.send(block.tobytes())
            connection.recv()
            times_ms.append(1000 * (time.perf_counter() - start_time))
    median_ms, p99_ms = np.percentile(round_trip_times_ms, [50, 99])
    print(f"round trip of a {LIVE_BLOCK_MS} ms block: median {median_ms:.1f} ms, 99th percentile {p99_ms:.1f} ms")
    print(f"round trip with a change of voice: median {np.median(voice_change_times_ms):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, default=DEMO_CORPUS_DIRECTORY, help="a directory of short recordings")
    speech = read_speech(parser.parse_args().speech)
    clips = [np.resize(speech, seconds * ANALYSIS_SAMPLE_RATE) for seconds in DURATIONS_SECONDS]
    longest_clip = max(clips, key=len)
    voice = ppgvc.load("slt")
    with tempfile.TemporaryDirectory() as logdir:
        server = launch_command(["serve", "--port", 0, "--logdir", logdir], stdout=subprocess.PIPE, text=True)
        try:
            server_url = server.stdout.readline().strip()
            with httpx.Client(base_url=server_url, trust_env=False, timeout=REQUEST_TIMEOUT_SECONDS) as client:
                for clip in clips:
                    benchmark_http_overhead(client, voice, clip)
                for sentence_count in SENTENCE_COUNTS:
                    benchmark_speech(client, voice, sentence_count)
                benchmark_other_routes(client, longest_clip)
                benchmark_concurrent_clients(client, server, longest_clip, min(clips, key=len))
            benchmark_live_round_trip(server_url, speech)
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
