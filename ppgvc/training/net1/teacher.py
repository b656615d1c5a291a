"""Net1's teacher: Whisper and the shipped adaptor, optionally averaged with a trained Net1, on the clean audio.

Its embedding is in the space of the shipped Net1, so a Net1 that imitates it suits the weights of existing voices.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Settings
from ppgvc.corpora.cache import CacheKey, load_or_compute_array
from ppgvc.corpora.recordings import load_normalized_audio
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.errors import InputError
from ppgvc.networks.numpy_ops import normalize_frame_rms
from ppgvc.networks.whisper_store import ENCODER_FILE_NAME
from ppgvc.pipeline.content_encoder import Content, ContentEncoder
from ppgvc.pipeline.whisper_adaptor import WhisperStream, compile_adaptor
from ppgvc.pipeline.whisper_features import load_whisper_encoder
from ppgvc.storage.archive import StoredNetwork, get_embedding_space
from ppgvc.storage.metadata import ADAPTOR, NET1, Net1Metadata
from ppgvc.storage.registry import load_shipped_network
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.training.data.content_augmentation import compute_silence_embedding
from ppgvc.training.data.crops import interpolate_frames

SEGMENT_SECONDS = 10  # A recording is encoded and cached in segments, so that no step waits for a whole long file.
CONTEXT_SECONDS = 2  # An encoder also reads this much on each side of a segment.
SILENCE_SURVEY_COUNT = 12

type Encode = Callable[[np.ndarray], Content]


class Teacher:
    """Encodes each segment at its first use, through the disk cache. Threads may share it.

    Attributes:
        embedding_size: The number of leading channels that Net1's embedding and the teacher's both have.
        phones: The teacher's phone set.
        digest: The digests of the adaptor and of `teacher_net1`, joined.
    """

    def __init__(
        self, settings: Settings, training_files: Sequence[Path], teacher_net1: StoredNetwork[Net1Metadata] | None
    ) -> None:
        net1 = load_shipped_network(NET1)
        adaptor = load_shipped_network(ADAPTOR)
        self._settings = settings
        self._training_files = training_files
        self._whisper = load_whisper_encoder()
        self._adaptor = compile_adaptor(adaptor, net1)
        self._encoders: dict[CacheKey, Encode] = {(ENCODER_FILE_NAME, adaptor.digest): self._encode_with_whisper}
        self._frame_rate = 1000 // net1.settings.features.hop_ms
        self.embedding_size = min(settings.net1.code, net1.settings.net1.code)
        self.phones = net1.metadata.phones
        self.digest = adaptor.digest
        if teacher_net1:
            if get_embedding_space(teacher_net1) != get_embedding_space(net1):
                name = settings.train1.teacher_net1
                raise InputError(f"train1.teacher_net1={name} must be a Net1 that a release of ppgvc shipped")
            self._encoders[(teacher_net1.digest,)] = ContentEncoder(teacher_net1, use_int8=True).encode
            self.digest += teacher_net1.digest

    def load_targets(self, path: Path, times_seconds: np.ndarray) -> Content:
        """Return the targets at (frames,) times in the recording at `path`. A negative time is silence."""
        is_speech = times_seconds >= 0
        speech_times = times_seconds[is_speech] if is_speech.any() else np.zeros(1)
        last_sample_seconds = (len(load_normalized_audio(self._settings, path)) - 1) / ANALYSIS_SAMPLE_RATE
        segment_indices = np.minimum(speech_times, last_sample_seconds) // SEGMENT_SECONDS
        first_index = int(segment_indices.min())
        segments = [self._load_segment(path, index) for index in range(first_index, int(segment_indices.max()) + 1)]
        content = Content(*map(np.concatenate, zip(*segments, strict=True)))
        start_seconds = first_index * SEGMENT_SECONDS

        positions = (times_seconds - start_seconds) * self._frame_rate
        embedding, logits = (interpolate_frames(frames, positions) for frames in content)
        if not is_speech.all():
            embedding[~is_speech] = self._silence_embedding
            logits[~is_speech] = np.where(np.arange(len(self.phones)) == SILENCE_INDEX, 0, -np.inf)
        return Content(embedding[:, : self.embedding_size], logits)

    @cached_property
    def _silence_embedding(self) -> np.ndarray:
        files = subsample_evenly(self._training_files, SILENCE_SURVEY_COUNT)
        return compute_silence_embedding(self._load_segment(path, 0) for path in files)

    def _load_segment(self, path: Path, index: int) -> Content:
        """Return the mean of the encoders' outputs, with the embedding at unit RMS."""
        outputs = [
            load_or_compute_array(
                self._settings, path, ("teacher", index, *key), partial(self._encode_segment, encode, path, index)
            )
            for key, encode in self._encoders.items()
        ]
        frame_count = min(map(len, outputs))
        frames = np.mean([output[:frame_count] for output in outputs], axis=0, dtype=np.float32)
        embedding, logits = np.split(frames, [-len(self.phones)], axis=1)
        return Content(normalize_frame_rms(embedding), logits)

    def _encode_with_whisper(self, audio: np.ndarray) -> Content:
        return WhisperStream(self._whisper, self._adaptor).push(audio, mel_power=np.empty(0), is_last=True)

    def _encode_segment(self, encode: Encode, path: Path, index: int) -> np.ndarray:
        """Return float16 (frames, values): the embedding, then the logits."""
        start_seconds = index * SEGMENT_SECONDS
        leading_seconds = min(start_seconds, CONTEXT_SECONDS)
        start = (start_seconds - leading_seconds) * ANALYSIS_SAMPLE_RATE
        stop = (start_seconds + SEGMENT_SECONDS + CONTEXT_SECONDS) * ANALYSIS_SAMPLE_RATE
        audio = np.array(load_normalized_audio(self._settings, path)[start:stop], np.float32)
        frames = np.hstack(encode(audio))[leading_seconds * self._frame_rate :]
        return frames[: SEGMENT_SECONDS * self._frame_rate].astype(np.float16)
