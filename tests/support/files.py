"""Test paths, and file writers that are independent of the code under test."""

import wave
from pathlib import Path

import numpy as np

from tests.support.signals import SAMPLE_RATE

REPOSITORY_DIRECTORY = Path(__file__).parents[2]
SPHERE_HEADER_BYTES = 1024


def list_checkpoint_steps(run_directory="tiny/train1"):
    """Return the sorted step numbers of the checkpoints in logdir/`run_directory`."""
    paths = Path("logdir", run_directory).glob("step-*.npz")
    return sorted(int(path.stem.removeprefix("step-")) for path in paths)


def write_wav(path, audio, rate=SAMPLE_RATE, sample_width=2):
    """Write (samples,) or (samples, channels) as PCM with `sample_width` bytes per sample, and return `path`."""
    audio = np.asarray(audio, np.float64)
    channel_count = audio.shape[1] if audio.ndim == 2 else 1
    samples = np.rint(audio.ravel() * 2 ** (8 * sample_width - 1)).astype("<i8")
    if sample_width == 1:  # 8-bit WAV is unsigned.
        samples += 128
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file, wave.open(file, "wb") as writer:
        writer.setparams((channel_count, sample_width, rate, 0, "NONE", ""))
        writer.writeframes(samples.view(np.uint8).reshape(-1, 8)[:, :sample_width].tobytes())
    return path


def write_sphere(path, audio, rate=SAMPLE_RATE):
    """Write (samples,) as 16-bit NIST SPHERE, and return `path`."""
    header_lines = [
        "NIST_1A",
        f"   {SPHERE_HEADER_BYTES}",
        "channel_count -i 1",
        f"sample_count -i {len(audio)}",
        f"sample_rate -i {rate}",
        "sample_n_bytes -i 2",
        "sample_byte_format -s2 01",
        "end_head",
    ]
    header = ("\n".join(header_lines) + "\n").encode().ljust(SPHERE_HEADER_BYTES)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + np.rint(audio * 32768).astype("<i2").tobytes())
    return path


def format_textgrid(intervals):
    """Return a TextGrid in the Montreal Forced Aligner's layout, from (start_seconds, end_seconds, phone) tuples."""
    duration = intervals[-1][1]
    tiers = {"words": [(0, duration, "word")], "phones": intervals}
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        "xmin = 0",
        f"xmax = {duration}",
        "tiers? <exists>",
        "size = 2",
        "item []:",
    ]
    for tier_number, (name, tier_intervals) in enumerate(tiers.items(), 1):
        lines += [
            f"    item [{tier_number}]:",
            '        class = "IntervalTier"',
            f'        name = "{name}"',
            "        xmin = 0",
            f"        xmax = {duration}",
            f"        intervals: size = {len(tier_intervals)}",
        ]
        for interval_number, (start, end, text) in enumerate(tier_intervals, 1):
            lines += [
                f"        intervals [{interval_number}]:",
                f"            xmin = {start}",
                f"            xmax = {end}",
                f'            text = "{text}"',
            ]
    return "\n".join(lines) + "\n"
