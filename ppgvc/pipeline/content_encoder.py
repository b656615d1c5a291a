"""Net1: MFCCs to the content embedding and the phonetic posteriorgram (PPG)."""

from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.lookahead_mfcc import LookaheadMfccExtractor
from ppgvc.dsp.mfcc import MEL_BIN_COUNT, MEL_N_FFT, MfccExtractor, compute_mfccs
from ppgvc.networks.architecture import define_net1
from ppgvc.networks.session import NetworkStream, OnnxNetwork
from ppgvc.pipeline.noise_suppressor import NoiseSuppressor
from ppgvc.storage.archive import StoredNetwork, get_weight
from ppgvc.storage.metadata import Net1Metadata


class Content(NamedTuple):
    """The linguistic content of consecutive frames."""

    embedding: np.ndarray  # (frames, embedding size), of unit RMS
    logits: np.ndarray  # (frames, phones)

    @property
    def posteriors(self) -> np.ndarray:
        """The PPG: (frames, phones), the softmax of the logits."""
        odds = np.exp(self.logits - self.logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class ContentStream(Protocol):
    """A streaming content encoder."""

    def push(self, audio: np.ndarray, mel_power: np.ndarray, is_last: bool) -> Content:
        """Take 16 kHz (samples,) and their (frames, n_mels), and return the frames that are now final."""


class ContentEncoder:
    """A trained Net1 with its front end."""

    def __init__(self, stored: StoredNetwork[Net1Metadata], use_int8: bool = False) -> None:
        self.stored = stored
        self.features = stored.settings.features
        self.phones = stored.metadata.phones
        self.mel_bank = get_weight(stored.arrays, "mel_bank", (MEL_BIN_COUNT, self.features.n_mels))
        self._use_int8 = use_int8
        self._file_network = self._compile_network(is_live=False)
        self.band_center_hz = self.mel_bank.argmax(axis=0) * ANALYSIS_SAMPLE_RATE / MEL_N_FFT

    def get_network(self, is_live: bool) -> OnnxNetwork:
        """Return the network for live audio, or the one for files, which looks further ahead."""
        return self._live_network if is_live else self._file_network

    def encode(self, audio: np.ndarray) -> Content:
        """Encode a whole 16 kHz signal, (samples,), to 1 + samples // hop frames, without noise suppression."""
        return self.encode_mfccs(compute_mfccs(audio, self.features, self.mel_bank))

    def encode_mfccs(self, mfccs: np.ndarray, is_live: bool = False) -> Content:
        """Encode a whole sequence of (frames, n_mfcc)."""
        return Content(*self.get_network(is_live).run(mfccs))

    @cached_property
    def _live_network(self) -> OnnxNetwork:
        return self._compile_network(is_live=True) if self.stored.settings.net1.file_delay_ms else self._file_network

    def _compile_network(self, is_live: bool) -> OnnxNetwork:
        definition = define_net1(self.stored.settings, len(self.phones), is_live)
        return OnnxNetwork(definition, self.stored.arrays, self._use_int8)


class Net1Stream:
    """The `ContentStream` of Net1: noise suppression if it needs that, MFCCs with CMN, then the network.

    Unless `is_live`, CMN and the network look further ahead, and the output lags by several seconds.
    """

    def __init__(self, encoder: ContentEncoder, is_live: bool = True) -> None:
        features = encoder.features
        self._noise_suppressor = None if encoder.stored.metadata.is_noise_trained else NoiseSuppressor(features)
        self._mfcc_extractor = (
            MfccExtractor(features, follows_level_drop=True) if is_live else LookaheadMfccExtractor(features)
        )
        network = encoder.get_network(is_live)
        self._network = NetworkStream(network)
        self._flush_frames = network.network.refinement_ms // features.hop_ms

    def push(self, audio: np.ndarray, mel_power: np.ndarray, is_last: bool) -> Content:
        if self._noise_suppressor:
            mel_power = self._noise_suppressor.push(mel_power)
        mfccs = self._mfcc_extractor.push(mel_power, is_last)
        if is_last:
            mfccs = np.pad(mfccs, [(0, self._flush_frames), (0, 0)])
        return Content(*self._network.push(mfccs))
