"""A voice corpus as level-normalized clips of a few seconds, without the long pauses."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ppgvc.config.resources import resolve_data_path
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Settings
from ppgvc.corpora.recordings import load_audio_statistics, load_frame_powers, load_normalized_audio
from ppgvc.corpora.splits import Split, filter_by_directory, hold_out_groups, split_files
from ppgvc.dsp.vad import ENERGY_FRAME_RATE, find_speech_segments
from ppgvc.errors import InputError
from ppgvc.system.thread_pool import map_on_threads

MAX_FILES_FOR_CLIP_SPLIT = 20
LONG_RECORDING_SECONDS = 30


class Clip(NamedTuple):
    """A range of a recording's energy frames, and the linear gain that brings it to the recording's speech level."""

    path: Path
    start_frame: int
    stop_frame: int
    gain: float

    def __str__(self) -> str:
        return str(self.path)

    @property
    def duration_seconds(self) -> float:
        return (self.stop_frame - self.start_frame) / ENERGY_FRAME_RATE

    def load_audio(
        self, settings: Settings, sample_rate: int = ANALYSIS_SAMPLE_RATE, full_precision: bool = False
    ) -> np.ndarray:
        """Return the clip's samples, (samples,) float32. The arguments are those of `load_normalized_audio`."""
        recording = load_normalized_audio(settings, self.path, sample_rate, full_precision)
        start_sample = self.start_frame * sample_rate // ENERGY_FRAME_RATE
        sample_count = (self.stop_frame - self.start_frame) * sample_rate // ENERGY_FRAME_RATE
        samples = np.array(recording[start_sample : start_sample + sample_count], np.float32)
        return np.pad(samples * np.float32(self.gain), (0, sample_count - len(samples)))


def split_clips(files: list[Path], settings: Settings, target_sample_rate: int | None = None) -> Split[Clip]:
    """Segment the recordings of `train2.data` into clips, and split those into a training set and a test set.

    Whole files are held out, unless the corpus consists of a few long files. Then individual clips are held out.

    Args:
        files: The recordings.
        settings: The case's settings.
        target_sample_rate: If given, each file is cached now at this rate and at the analysis rate, so that no
            training step has to wait while a long file is decoded.

    Raises:
        InputError: The VAD finds no speech in any file.
    """
    training = settings.train2
    clips = _segment_recordings(files, settings)
    if not clips:
        raise InputError(f"{training.data}: contains no speech")
    if target_sample_rate:
        _warm_audio_cache(files, settings, target_sample_rate)

    if _should_split_by_clip(files, settings):
        root = resolve_data_path(training.data)

        def get_clip_name(clip: Clip) -> str:
            return f"{clip.path.relative_to(root).as_posix()} {clip.start_frame}"

        split = hold_out_groups(clips, get_clip_name, training.held_out, settings.seed)
        # In a short recording, the one held-out clip can be most of the speech.
        return Split(*sorted(split, key=lambda part: sum(clip.duration_seconds for clip in part), reverse=True))

    file_split = split_files(files, training, settings.seed, by_speaker=False)
    train_files = set(file_split.train)
    test_files = set(file_split.test)
    return Split(
        train=[clip for clip in clips if clip.path in train_files],
        test=[clip for clip in clips if clip.path in test_files],
    )


def split_voice_files(files: list[Path], settings: Settings) -> Split[Path]:
    """Return the files of each set of `split_clips`. If individual clips are held out, a file can be in both sets."""
    if not _should_split_by_clip(files, settings):
        return split_files(files, settings.train2, settings.seed, by_speaker=False)
    clip_split = split_clips(files, settings)
    return Split(
        train=sorted({clip.path for clip in clip_split.train}),
        test=sorted({clip.path for clip in clip_split.test}),
    )


def _segment_recordings(files: list[Path], settings: Settings) -> list[Clip]:
    def segment_recording(path: Path) -> list[Clip]:
        segments = find_speech_segments(load_frame_powers(settings, path))
        return [Clip(path, *segment) for segment in segments]

    clips_by_file = map_on_threads(segment_recording, files, settings.threads, "Segmenting")
    return [clip for clips in clips_by_file for clip in clips]


def _warm_audio_cache(files: list[Path], settings: Settings, target_sample_rate: int) -> None:
    def write_entry(job: tuple[Path, int, bool]) -> None:
        path, sample_rate, full_precision = job
        load_normalized_audio(settings, path, sample_rate, full_precision)

    jobs = []
    for path in files:
        jobs.append((path, ANALYSIS_SAMPLE_RATE, False))
        jobs.append((path, target_sample_rate, True))
    list(map_on_threads(write_entry, jobs, settings.threads, "Reading"))


def _should_split_by_clip(files: list[Path], settings: Settings) -> bool:
    if len(files) > MAX_FILES_FOR_CLIP_SPLIT or filter_by_directory(files, "test", settings.train2.data):
        return False
    if len(files) == 1:
        return True
    return any(load_audio_statistics(settings, path).duration_seconds > LONG_RECORDING_SECONDS for path in files)
