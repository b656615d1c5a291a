"""The networks of a voice, ready to run."""

from functools import cached_property

import numpy as np

from ppgvc.errors import InputError
from ppgvc.networks.session import OnnxNetwork
from ppgvc.pipeline.breath import make_mel_to_density_matrix
from ppgvc.pipeline.consonant_filter import ConsonantFilterDesign
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.pipeline.f0_tracker import F0Tracker
from ppgvc.pipeline.generator import create_generator
from ppgvc.pipeline.whisper_adaptor import compile_adaptor
from ppgvc.storage.archive import NetworkSet, StoredNetwork, get_embedding_space
from ppgvc.storage.metadata import ADAPTOR, F0_TRACKER, NET1, NET2, EmbeddingPredictorMetadata, NetworkKind
from ppgvc.storage.registry import load_shipped_network


class VoiceModels:
    """Holds no stream state, so threads may share it."""

    def __init__(self, networks: NetworkSet, use_int8: bool = False) -> None:
        net1 = networks[NET1]
        net2 = networks[NET2]
        self._embedding_space = get_embedding_space(net1)
        if net2.metadata.embedding_space != self._embedding_space:
            raise InputError(f"its Net2 was trained on another Net1 than the stored one, whose digest is {net1.digest}")
        self.content_encoder = ContentEncoder(net1, use_int8)
        self.file_f0_tracker = F0Tracker(networks[F0_TRACKER], use_int8)
        self.generator = create_generator(net2, net1, use_int8)
        self.use_int8 = use_int8
        self._networks = networks

    @cached_property
    def f0_tracker(self) -> F0Tracker:
        """The F0 tracker in float32, for blocks of any size.

        In int8, a rounding difference between block sizes would move F0 enough to accumulate in the excitation's phase.
        `file_f0_tracker` may use int8, because a file is converted in batches of fixed lengths.
        """
        return F0Tracker(self.file_f0_tracker.stored) if self.use_int8 else self.file_f0_tracker

    @cached_property
    def consonant_filter(self) -> ConsonantFilterDesign | None:
        """The consonant post-filter, if the voice uses it."""
        encoder = self.content_encoder
        strength = self.generator.metadata.consonant_strength
        if not strength:
            return None
        return ConsonantFilterDesign(self.generator.grid, encoder.mel_bank, encoder.phones, strength)

    @cached_property
    def mel_to_density(self) -> np.ndarray:
        """The matrix that gives a breath the source's spectrum."""
        return make_mel_to_density_matrix(self.generator.grid, self.content_encoder)

    @cached_property
    def adaptor(self) -> StoredNetwork[EmbeddingPredictorMetadata] | None:
        """The Whisper adaptor, if there is one for this Net1."""
        return self.find_embedding_predictor(ADAPTOR)

    def find_embedding_predictor(
        self, kind: NetworkKind[EmbeddingPredictorMetadata]
    ) -> StoredNetwork[EmbeddingPredictorMetadata] | None:
        """Return the voice's own network of `kind`, or else the shipped one, if it predicts this Net1's embedding."""
        if (own := self._networks.get(kind)) and own.metadata.embedding_space == self._embedding_space:
            return own
        shipped = load_shipped_network(kind)
        return shipped if shipped.metadata.embedding_space == self._embedding_space else None

    @cached_property
    def adaptor_network(self) -> OnnxNetwork:
        """`adaptor`, ready to run. The voice must have one."""
        assert self.adaptor
        return compile_adaptor(self.adaptor, self.content_encoder.stored, self.use_int8)
