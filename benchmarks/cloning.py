"""Measure the clone command's time and memory by reference length, and how close each clone gets to its speaker.

python benchmarks/cloning.py [--speech DIRECTORY] [--long]

DIRECTORY holds one speaker. Its last files are held out and converted by each clone; the mel-cepstral distortion (MCD)
compares that output with the recording, frame by frame. Prefix the command with `taskset -c 0` to time one core.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from measurement import measure_command

import ppgvc
from ppgvc.audio.reader import AUDIO_SUFFIXES
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.mfcc import POWER_EPSILON, compute_mel_power
from ppgvc.system.files import find_files

REFERENCE_SECONDS = (5, 10, 30)
LONG_REFERENCE_SECONDS = (600, 3600)
HELD_OUT_FILE_COUNT = 4
CEPSTRAL_ORDER = 24
REPEAT_COUNT = 3


def read_speech(paths: list[Path]) -> np.ndarray:
    return np.concatenate([ppgvc.read_audio(path, ANALYSIS_SAMPLE_RATE)[0] for path in paths])


def compute_mcd_db(voice: ppgvc.Voice, audio: np.ndarray) -> float:
    """Return the MCD between `audio` and its conversion, over the frames within 20 dB of the mean power."""
    blocks = voice.convert_blocks([audio], ANALYSIS_SAMPLE_RATE, output_rate=ANALYSIS_SAMPLE_RATE, keep_pitch=True)
    encoder = voice.content_encoder
    expected_power = compute_mel_power(audio, encoder.features, encoder.mel_bank) + POWER_EPSILON
    actual_power = compute_mel_power(np.concatenate(list(blocks)), encoder.features, encoder.mel_bank) + POWER_EPSILON
    is_speech = expected_power.mean(axis=1) > expected_power.mean() / 100
    log_amplitude_difference = 0.5 * np.log(actual_power / expected_power)[is_speech]
    cepstral_difference = np.fft.irfft(log_amplitude_difference)[:, 1 : CEPSTRAL_ORDER + 1]
    return float(20 / np.log(10) * np.sqrt(2 * np.sum(cepstral_difference**2, axis=1)).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--speech", type=Path, default=DEMO_CORPUS_DIRECTORY / "john")
    parser.add_argument("--long", action="store_true", help="add references of up to an hour, by repetition")
    args = parser.parse_args()
    paths = find_files(args.speech, AUDIO_SUFFIXES)
    speech = read_speech(paths[:-HELD_OUT_FILE_COUNT])
    held_out = read_speech(paths[-HELD_OUT_FILE_COUNT:])

    print("reference s  command s  peak MB  MCD dB")
    print(f"{'bdl':>11}  {'':9}  {'':7}  {compute_mcd_db(ppgvc.load('bdl'), held_out):6.2f}")
    with tempfile.TemporaryDirectory() as logdir:
        reference_path = Path(logdir, "reference.flac")
        for seconds in itertools.chain(REFERENCE_SECONDS, LONG_REFERENCE_SECONDS if args.long else ()):
            ppgvc.write_audio(reference_path, np.resize(speech, seconds * ANALYSIS_SAMPLE_RATE), ANALYSIS_SAMPLE_RATE)
            names = [f"clone{seconds}_{index}" for index in range(REPEAT_COUNT)]
            usage = min(measure_command(["clone", name, reference_path, "--logdir", logdir]) for name in names)
            mcd_db = compute_mcd_db(ppgvc.load(names[0], logdir), held_out)
            print(f"{seconds:11}  {usage.seconds:9.2f}  {usage.peak_rss_bytes / 1e6:7.0f}  {mcd_db:6.2f}", flush=True)


if __name__ == "__main__":
    main()
