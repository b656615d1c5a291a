"""A voice from a few seconds of speech: the base Net2, fitted to the reference in NumPy."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppgvc.config.schema import Settings
from ppgvc.config.validation import apply_overrides
from ppgvc.dsp.stft import MAGNITUDE_FLOOR
from ppgvc.errors import InputError
from ppgvc.networks.architecture import get_net2_grid
from ppgvc.pipeline.f0_statistics import compute_f0_range
from ppgvc.storage.archive import NetworkSet, StoredNetwork
from ppgvc.storage.metadata import NET1, NET2, VoiceMetadata
from ppgvc.storage.registry import SHARED_KINDS, load_shipped_base, load_shipped_network
from ppgvc.system.blas import SINGLE_THREADED_BLAS
from ppgvc.voices.adaptation import adapt_weights_to_speaker, get_output_rows, make_voice_metadata, replace_output_rows
from ppgvc.voices.formant_sharpening import sharpen_formants
from ppgvc.voices.reference import Reference, load_reference
from ppgvc.voices.reference_analysis import InsufficientSpeechError, analyze_reference, compute_reference_frames
from ppgvc.voices.spectral_fitting import compute_spectral_features, fit_output_layer
from ppgvc.voices.voice import Voice

MAX_LISTED_PATHS = 3
EMBEDDING_GAIN = 1.4  # The multi-speaker base articulates less clearly than a trained voice.
CONSONANT_STRENGTH = 0.7
SHARPENING_STRENGTH = 0.4
RIDGE_PENALTY = 200  # A lower penalty sounds less natural, and a higher one less like the speaker.


def clone_voice(paths: Sequence[Path], settings: Settings) -> Voice:
    """Return the voice of the speaker in the files and directories `paths`. See `clone_networks`."""
    return Voice(clone_networks(paths, settings), settings.convert, use_int8=settings.int8)


def clone_networks(paths: Sequence[Path], settings: Settings) -> NetworkSet:
    """Return the networks of the speaker in the files and directories `paths`, without compiling them.

    Raises:
        InputError: A path is unreadable, or they hold too little voiced speech.
    """
    if not paths:
        raise InputError("references must name at least one file or directory")
    reference = load_reference(paths, settings.net2.sample_rate)
    networks = NetworkSet(load_shipped_base(), *map(load_shipped_network, SHARED_KINDS))
    try:
        net2 = clone_net2(networks, reference, settings)
    except InsufficientSpeechError as error:
        names = [*map(str, paths[:MAX_LISTED_PATHS]), *["..."] * (len(paths) > MAX_LISTED_PATHS)]
        raise InputError(f"{', '.join(names)}: {error}") from None
    return NetworkSet(*networks, net2.to_float16())


@SINGLE_THREADED_BLAS
def clone_net2(
    networks: NetworkSet, reference: Reference, settings: Settings, for_training: bool = False
) -> StoredNetwork[VoiceMetadata]:
    """Return the base Net2 of `networks` fitted to `reference`, in float32 and at the reference's sample rate.

    With `for_training`, it has no embedding gain and no formant sharpening, so that it reconstructs the reference.

    Raises:
        InsufficientSpeechError: `reference` holds too little voiced speech.
    """
    base = networks[NET2]
    net1 = networks[NET1]
    settings = apply_overrides(settings, base.structure | {"net2.sample_rate": reference.sample_rate})
    grid = get_net2_grid(settings.net2, net1)
    analysis = analyze_reference(networks, reference, grid, settings.convert.encoder)
    f0_range = compute_f0_range(analysis.track.log2_f0[analysis.track.is_voiced & analysis.is_speech])
    log_magnitude = compute_spectral_features(analysis.audio, grid, lambda values: np.log(values + MAGNITUDE_FLOOR))
    mean_log_magnitude = log_magnitude.mean(axis=0, where=analysis.is_speech[:, None])
    arrays = adapt_weights_to_speaker(base, net1, grid, f0_range.mean_log2_f0, mean_log_magnitude)
    metadata = replace(
        make_voice_metadata(settings, net1, f0_range, analysis.speech_seconds / 60, is_fine_tuned=True),
        embedding_gain=1.0 if for_training else EMBEDDING_GAIN,
        consonant_strength=CONSONANT_STRENGTH,
        origin="cloned",
    )
    net2 = StoredNetwork(NET2, settings, metadata, arrays)

    frames = compute_reference_frames(analysis, net2, net1)
    rows = fit_output_layer(get_output_rows(arrays, 1, grid.bins)[:, 0], frames, grid, RIDGE_PENALTY)
    if not for_training:
        rows = sharpen_formants(rows, frames.hidden[analysis.is_speech].mean(axis=0), grid, SHARPENING_STRENGTH)
    return replace(net2, arrays=replace_output_rows(arrays, rows))
