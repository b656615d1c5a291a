"""A voice between others: the weighted mean of their Net2 weights.

This works because fine-tuning and cloning move a Net2 only a short way from the base that they share.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ppgvc.errors import InputError
from ppgvc.networks.architecture import define_net2
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork
from ppgvc.storage.metadata import NET1, NET2, VoiceMetadata
from ppgvc.voices.adaptation import get_output_rows, replace_output_rows, widen_output_rows
from ppgvc.voices.voice import Voice

# Of the hidden layers' weights. It is near 0 for networks that started from different random weights.
MIN_WEIGHT_CORRELATION = 0.5
# Averaging blurs the parents' articulation, which a stronger embedding restores. Two equal weights get half of this.
EMBEDDING_GAIN_BOOST = 0.3
MAX_BOOSTED_EMBEDDING_GAIN = 1.45  # A blend of blends must not compound the boost.
RATE_KEY = "net2.sample_rate"
HIDDEN_LAYER_PREFIXES = ("stem/", "block")


class BlendPart(NamedTuple):
    """A parent of a blend. `name` is for messages and the description. Only the ratios of the weights matter."""

    name: str
    voice: Voice
    weight: float


def blend_voices(parts: Sequence[BlendPart], description: str = "") -> Voice:
    """Return the voice between `parts`, at the highest of their sample rates.

    Raises:
        InputError: A weight is invalid, or the voices do not share an architecture, a Net1 and a base.
    """
    parts = _normalize_weights(parts)
    widest = max(parts, key=lambda part: (part.voice.rate, part.weight))
    for part in parts:
        _require_blendable(part, widest)
    widest_net2 = widest.voice.networks[NET2]
    network = define_net2(widest_net2.settings.net2, widest.voice.networks[NET1])
    widest_rows = get_output_rows(widest_net2.arrays, network.stride, widest.voice.grid.bins)
    rows = np.zeros_like(widest_rows)
    for part in parts:
        part_rows = get_output_rows(part.voice.networks[NET2].arrays, network.stride, part.voice.grid.bins)
        rows += part.weight * widen_output_rows(part_rows, widest_rows)
    # Layers that only training uses, such as the discriminators, stay those of one parent.
    arrays = replace_output_rows(widest_net2.arrays | _blend_hidden_layers(parts), rows)
    net2 = replace(widest_net2, metadata=_blend_metadata(parts, description), arrays=arrays, checkpoint=None)
    return Voice(NetworkSet(*widest.voice.networks, net2.to_float16()))


def _normalize_weights(parts: Sequence[BlendPart]) -> list[BlendPart]:
    """Return the parts of positive weight, with weights that sum to 1."""
    if len(parts) < 2:
        raise InputError(f"a blend needs at least two voices, got {len(parts)}")
    for name, _, weight in parts:
        if not isinstance(weight, int | float | np.integer | np.floating) or not 0 <= weight < math.inf:
            raise InputError(f"the weight of '{name}' must be a finite number of at least 0, got {weight!r:.60}")
    max_weight = max(part.weight for part in parts)
    if not max_weight:
        raise InputError("at least one weight must be above 0")
    total = sum(part.weight / max_weight for part in parts)
    return [part._replace(weight=float(part.weight / max_weight / total)) for part in parts if part.weight]


def _require_blendable(part: BlendPart, other: BlendPart) -> None:
    net2 = part.voice.networks[NET2]
    other_net2 = other.voice.networks[NET2]
    if net2.metadata.speaker_f0_hz:
        raise InputError(f"'{part.name}' cannot be blended: it is a multi-speaker base, not one voice")
    differing_keys = sorted({key for key, _ in net2.structure.items() - other_net2.structure.items()} - {RATE_KEY})
    if net2.metadata.embedding_space != other_net2.metadata.embedding_space:
        reason = "they were trained on different Net1s"
    elif differing_keys:
        key = differing_keys[0]
        reason = f"they differ in {key}: {other_net2.structure[key]} and {net2.structure[key]}"
    elif _compute_weight_correlation(net2, other_net2) < MIN_WEIGHT_CORRELATION:
        reason = "they do not descend from the same base, so the mean of their weights would be noise"
    else:
        return
    raise InputError(f"'{other.name}' and '{part.name}' cannot be blended: {reason}")


def _compute_weight_correlation(first: StoredNetwork[VoiceMetadata], second: StoredNetwork[VoiceMetadata]) -> float:
    kernel_name = "block0/mix/kernel"
    return float(np.corrcoef(first.arrays[kernel_name].ravel(), second.arrays[kernel_name].ravel())[0, 1])


def _blend_hidden_layers(parts: Sequence[BlendPart]) -> Arrays:
    weighted_arrays = [(np.float32(part.weight), part.voice.networks[NET2].arrays) for part in parts]
    names = [name for name in weighted_arrays[0][1] if name.startswith(HIDDEN_LAYER_PREFIXES)]
    return {name: np.sum([weight * arrays[name] for weight, arrays in weighted_arrays], axis=0) for name in names}


def _blend_metadata(parts: Sequence[BlendPart], description: str) -> VoiceMetadata:
    parents = [part.voice.networks[NET2].metadata for part in parts]

    def compute_mean(values: list[float]) -> float:
        mean = np.average(values, weights=[part.weight for part in parts])
        return float(np.clip(mean, min(values), max(values)))  # Rounding must not leave a field's range.

    mean_gain = compute_mean([parent.embedding_gain for parent in parents])
    boost = 1 + EMBEDDING_GAIN_BOOST * (1 - sum(part.weight**2 for part in parts))
    # A Net2 that reads the PPG has no embedding to scale.
    max_gain = MAX_BOOSTED_EMBEDDING_GAIN if parts[0].voice.generator.shape.input == "code" else mean_gain
    return VoiceMetadata(
        embedding_space=parents[0].embedding_space,
        mean_f0_hz=2 ** compute_mean([math.log2(parent.mean_f0_hz) for parent in parents]),
        f0_std_semitones=compute_mean([parent.f0_std_semitones for parent in parents]),
        embedding_gain=max(mean_gain, min(boost * mean_gain, max_gain)),
        consonant_strength=compute_mean([parent.consonant_strength for parent in parents]),
        is_fine_tuned=True,
        credits=" ".join(dict.fromkeys(parent.credits for parent in parents if parent.credits)),
        description=description or "A blend of " + " and ".join(f"{part.weight:.0%} {part.name}" for part in parts),
        origin="blended",
    )
