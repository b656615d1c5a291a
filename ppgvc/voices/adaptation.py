"""Adaptation of a Net2's weights to one speaker, in NumPy.

A multi-speaker Net2 has a set of biases for each speaker. A voice folds a blend of them into the ordinary biases.
"""

from collections.abc import Mapping

import numpy as np

from ppgvc.config.schema import Net2Shape, Settings
from ppgvc.dsp.stft import Grid
from ppgvc.networks.architecture import define_net2, get_net2_grid
from ppgvc.pipeline.f0_statistics import F0Range
from ppgvc.pipeline.generator import GENERATOR_TYPES
from ppgvc.storage.archive import Arrays, StoredNetwork, get_embedding_space
from ppgvc.storage.metadata import Net1Metadata, VoiceMetadata

SPEAKER_WEIGHT_PREFIX = "speakers/"
BLEND_WIDTH_OCTAVES = 0.12
KEPT_BAND_FRACTION = 0.92  # of the old band, whose top is attenuated by resampling
TEMPLATE_BAND_START = 0.75  # new bins copy the kept bins above this fraction


def adapt_weights_to_speaker(
    pretrained: StoredNetwork[VoiceMetadata],
    net1: StoredNetwork[Net1Metadata],
    grid: Grid,
    mean_log2_f0: float,
    mean_log_magnitude: np.ndarray,
) -> Arrays:
    """Return the float32 weights of `pretrained` for one speaker, with its output on `grid`.

    Args:
        mean_log2_f0: The speaker's mean F0, which selects the speakers whose biases are blended.
        mean_log_magnitude: (grid.bins,), the speaker's mean spectrum, which sets the level of new bins.
    """
    arrays = _blend_speaker_biases(pretrained, mean_log2_f0)
    shape = pretrained.settings.net2
    pretrained_grid = get_net2_grid(shape, net1)
    if pretrained_grid.rate == grid.rate:
        return arrays
    rows = get_output_rows(arrays, define_net2(shape, net1).stride, pretrained_grid.bins)
    return replace_output_rows(arrays, _resize_output_bins(rows, mean_log_magnitude))


def get_output_rows(arrays: Arrays, stride: int, bin_count: int) -> np.ndarray:
    """Return Net2's output layer as float32 (width + 1, stride, controls, bins). The last row is the bias."""
    rows = np.vstack([arrays["output/kernel"][0], arrays["output/bias"]], dtype=np.float32)
    return rows.reshape(len(rows), stride, -1, bin_count)


def replace_output_rows(arrays: Arrays, rows: np.ndarray) -> Arrays:
    """Return `arrays` with the output layer `rows`, which is laid out as in `get_output_rows`."""
    matrix = rows.reshape(len(rows), -1)
    return arrays | {"output/kernel": matrix[None, :-1], "output/bias": matrix[-1]}


def widen_output_rows(rows: np.ndarray, wide_rows: np.ndarray) -> np.ndarray:
    """Extend the output layer `rows` with the upper band of `wide_rows`, shifted so that the two meet.

    Both are laid out as in `get_output_rows`, and the result has the shape of `wide_rows`.
    """
    if rows.shape == wide_rows.shape:
        return rows
    kept_rows, template_bins = _keep_shared_band(rows, wide_rows.shape[-1])
    offset = (kept_rows[..., template_bins] - wide_rows[..., template_bins]).mean(axis=-1, keepdims=True)
    offset[:, :, 2:] = 0  # the phase offsets
    return np.concatenate([kept_rows, wide_rows[..., template_bins.stop :] + offset], axis=-1)


def make_initial_output_bias(shape: Net2Shape, mean_log_magnitude: np.ndarray, stride: int) -> Arrays:
    """Return the output bias with which an untrained Net2 produces the mean spectrum, (bins,)."""
    bias = GENERATOR_TYPES[shape.synthesis].make_constant_output(mean_log_magnitude)
    return {"output/bias": np.tile(bias, stride).astype(np.float32)}


def make_voice_metadata(
    settings: Settings,
    net1: StoredNetwork[Net1Metadata],
    f0_range: F0Range,
    speech_minutes: float,
    is_fine_tuned: bool = False,
    speaker_f0_hz: Mapping[str, float] | None = None,
) -> VoiceMetadata:
    """Return the metadata of a new voice. Settings that do not apply to `settings.net2` get neutral values."""
    is_f0_conditioned = GENERATOR_TYPES[settings.net2.synthesis].is_f0_conditioned
    return VoiceMetadata(
        embedding_space=get_embedding_space(net1),
        mean_f0_hz=2**f0_range.mean_log2_f0,
        f0_std_semitones=f0_range.std_semitones,
        embedding_gain=settings.train2.code_gain if settings.net2.input == "code" else 1.0,
        consonant_strength=settings.train2.consonants if is_f0_conditioned else 0.0,
        speech_minutes=round(speech_minutes, 2),
        is_fine_tuned=is_fine_tuned,
        speaker_f0_hz=speaker_f0_hz,
        credits=settings.train2.credits,
        description=settings.train2.description,
    )


def compute_blend_weights(speaker_f0_hz: Mapping[str, float], mean_log2_f0: float) -> np.ndarray:
    """Return a weight for each of the speakers, by the proximity of its mean F0. They sum to 1."""
    distances = np.square((np.log2(list(speaker_f0_hz.values())) - mean_log2_f0) / BLEND_WIDTH_OCTAVES)
    weights = np.exp(distances.min() - distances)
    return weights / weights.sum()


def _blend_speaker_biases(pretrained: StoredNetwork[VoiceMetadata], mean_log2_f0: float) -> Arrays:
    """Return single-speaker weights, with the speakers' biases blended by `compute_blend_weights`."""
    stored = pretrained.arrays
    arrays = {
        name: array.astype(np.float32) for name, array in stored.items() if not name.startswith(SPEAKER_WEIGHT_PREFIX)
    }
    if not (speaker_f0_hz := pretrained.metadata.speaker_f0_hz):
        return arrays
    speaker_weights = compute_blend_weights(speaker_f0_hz, mean_log2_f0)
    for name in arrays:
        if name.endswith("bias") and SPEAKER_WEIGHT_PREFIX + name in stored:
            speaker_biases = stored[SPEAKER_WEIGHT_PREFIX + name.replace("bias", "kernel")][0]
            blended_bias = speaker_weights @ speaker_biases
            arrays[name] += stored[SPEAKER_WEIGHT_PREFIX + name] + blended_bias
    return arrays


def _resize_output_bins(rows: np.ndarray, mean_log_magnitude: np.ndarray) -> np.ndarray:
    """Resize the output layer for another sample rate. The bin width is the same at every rate.

    New bins start with the mean weights of the highest kept bins, at the speaker's level in those bins.

    Args:
        rows: (width + 1, stride, controls, old bins), from `get_output_rows`.
        mean_log_magnitude: (new bins,).
    """
    kept_rows, template_bins = _keep_shared_band(rows, len(mean_log_magnitude))
    added_levels = mean_log_magnitude[template_bins.stop :] - mean_log_magnitude[template_bins].mean()
    added = np.repeat(kept_rows[..., template_bins].mean(axis=-1, keepdims=True), len(added_levels), axis=-1)
    added[-1] += added_levels
    added[:, :, 2:] = 0  # the phase offsets
    return np.concatenate([kept_rows, added], axis=-1)


def _keep_shared_band(rows: np.ndarray, new_bin_count: int) -> tuple[np.ndarray, slice]:
    """Return the bins of `rows` that stay valid at another sample rate, and the range of the highest of them."""
    old_bin_count = rows.shape[-1]
    kept_count = min(new_bin_count, int(KEPT_BAND_FRACTION * old_bin_count))
    kept_rows = rows[..., :kept_count].copy()
    kept_rows[-1, :, :2] += np.log(new_bin_count / old_bin_count)  # a longer window sums more samples
    return kept_rows, slice(int(TEMPLATE_BAND_START * kept_count), kept_count)
