"""Cached per-clip features for Net2: the frozen networks' outputs, and the target audio."""

import numpy as np

from ppgvc.config.schema import Settings
from ppgvc.corpora.cache import CacheKey, load_or_compute_array
from ppgvc.corpora.clips import Clip
from ppgvc.pipeline.content_encoder import Content, ContentEncoder
from ppgvc.pipeline.f0_tracker import F0Track, F0Tracker
from ppgvc.pipeline.generator import select_content_input
from ppgvc.training.data.augmentation import compute_warped_mfccs, degrade_audio
from ppgvc.training.net2.target_denoising import denoise_target

NO_AUGMENTATION = 0


class ClipFeatureExtractor:
    """Runs Net1, the F0 tracker and the target denoiser on clips, through the disk cache."""

    def __init__(self, settings: Settings, content_encoder: ContentEncoder, f0_tracker: F0Tracker) -> None:
        self._settings = settings
        self._content_encoder = content_encoder
        self._f0_tracker = f0_tracker

    def load_content(self, clip: Clip, augmentation_index: int = NO_AUGMENTATION) -> np.ndarray:
        """Return Net2's content input, float16 (frames, values), at Net1's frame rate.

        Each positive `augmentation_index` selects a fixed random vocal tract length perturbation. An odd one also
        degrades the audio, and encodes it as live audio is.
        """
        settings = self._settings

        def compute_content() -> np.ndarray:
            content = self._encode_clip(clip, augmentation_index)
            return select_content_input(settings.net2, content).astype(np.float16)

        net1_digest = self._content_encoder.stored.digest
        cache_key = _make_cache_key(
            "content", clip, net1_digest, settings.net2.input, augmentation_index, settings.seed
        )
        return load_or_compute_array(settings, clip.path, cache_key, compute_content)

    def load_f0_track(self, clip: Clip) -> F0Track:
        """Return the clip's F0 track, at the tracker's frame rate."""

        def compute_rows() -> np.ndarray:
            return np.stack(self._f0_tracker.track(clip.load_audio(self._settings)), dtype=np.float32)

        cache_key = _make_cache_key("pitch", clip, self._f0_tracker.stored.digest)
        return F0Track(*np.array(load_or_compute_array(self._settings, clip.path, cache_key, compute_rows)))

    def load_target_audio(self, clip: Clip, sample_rate: int) -> np.ndarray:
        """Return the (samples,) that Net2 must reconstruct, denoised unless `train2.denoise_db` is 0.

        They have full precision, because Net2 would learn the quantization noise in the quietest bands.
        """
        settings = self._settings
        masking_snr_db = settings.train2.denoise_db
        if not masking_snr_db:
            return clip.load_audio(settings, sample_rate, full_precision=True)

        def compute_target() -> np.ndarray:
            audio = clip.load_audio(settings, sample_rate, full_precision=True)
            return denoise_target(audio, sample_rate, masking_snr_db).astype(np.float32)

        cache_key = _make_cache_key("target", clip, sample_rate, masking_snr_db)
        return load_or_compute_array(settings, clip.path, cache_key, compute_target)

    def _encode_clip(self, clip: Clip, augmentation_index: int) -> Content:
        encoder = self._content_encoder
        audio = clip.load_audio(self._settings)
        if augmentation_index == NO_AUGMENTATION:
            return encoder.encode(audio)
        rng = np.random.default_rng([self._settings.seed, augmentation_index, clip.start_frame, len(audio)])
        if augmentation_index % 2:
            audio = degrade_audio(audio, rng)
        mfccs = compute_warped_mfccs(audio, encoder.features, rng, apply_masks=False)
        return encoder.encode_mfccs(mfccs, is_live=bool(augmentation_index % 2))


def _make_cache_key(feature_name: str, clip: Clip, *parameters: object) -> CacheKey:
    return (feature_name, clip.start_frame, clip.stop_frame, clip.gain, *parameters)
