"""The last step of `train2`: the regression of cloning, on inputs like those of conversion.

Net2 trains on the target speaker's own embeddings, which carry some of that speaker's timbre and accent. Conversion
gives it other speakers' embeddings, times a gain. So each frame of the recordings is replaced by its nearest frames of
other speakers, and the output layer is fitted to give the recordings from those.
"""

from dataclasses import replace

import numpy as np

from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.networks.architecture import get_net2_grid
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.storage.archive import NetworkSet, StoredNetwork
from ppgvc.storage.metadata import NET1, NET2, VoiceMetadata
from ppgvc.training.net2.frame_matching import match_frames
from ppgvc.voices.adaptation import get_output_rows, replace_output_rows
from ppgvc.voices.formant_sharpening import sharpen_formants
from ppgvc.voices.reference import Reference, load_reference
from ppgvc.voices.reference_analysis import analyze_reference, compute_reference_frames
from ppgvc.voices.spectral_fitting import fit_output_layer

RIDGE_PENALTY = 1500
# The correction fades out between these frequencies. Above them, it would blur the detail that training has learned.
CORRECTION_FADE_HZ = (2000, 3500)
SHARPENING_STRENGTH = 0.3


def refit_output_layer(networks: NetworkSet, reference: Reference) -> StoredNetwork[VoiceMetadata]:
    """Return the float32 Net2 of `networks`, fitted to `reference` at its sample rate, with sharpened formants.

    Raises:
        InsufficientSpeechError: `reference` holds too little voiced speech.
    """
    net1 = networks[NET1]
    net2 = networks[NET2]
    grid = get_net2_grid(net2.settings.net2, net1)
    analysis = analyze_reference(networks, reference, grid, "net1")
    matched_embedding = match_frames(analysis.embedding, _encode_demo_speakers(ContentEncoder(net1)))
    frames = compute_reference_frames(analysis._replace(embedding=matched_embedding), net2, net1)
    rows = get_output_rows(net2.arrays, 1, grid.bins)[:, 0]
    correction = fit_output_layer(rows, frames, grid, RIDGE_PENALTY) - rows
    rows += correction * np.interp(grid.frequencies_hz, CORRECTION_FADE_HZ, (1, 0))
    rows = sharpen_formants(rows, frames.hidden[analysis.is_speech].mean(axis=0), grid, SHARPENING_STRENGTH)
    return replace(net2, arrays=replace_output_rows(net2.arrays, rows))


def _encode_demo_speakers(encoder: ContentEncoder) -> np.ndarray:
    """Return the embeddings of a minute of the bundled corpus, (frames, embedding size)."""
    clips = load_reference([DEMO_CORPUS_DIRECTORY], ANALYSIS_SAMPLE_RATE).clips
    return encoder.encode(np.concatenate(clips)).embedding
