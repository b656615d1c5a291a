"""The training task of Net2, the generator of a voice."""

import logging
from dataclasses import replace

import numpy as np

from ppgvc.audio.reader import read_audio
from ppgvc.audio.writer import write_audio
from ppgvc.config.case import Case
from ppgvc.config.resources import DEMO_CLIP_PATH, SAMPLE_FILE_NAME
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Train2
from ppgvc.corpora.clips import Clip
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.corpora.validation import load_usable_corpus
from ppgvc.errors import InputError
from ppgvc.networks.architecture import define_net2
from ppgvc.plots.figures import create_ppg_figure
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork, get_embedding_space
from ppgvc.storage.metadata import F0_TRACKER, NET2, VoiceMetadata
from ppgvc.storage.registry import load_shipped_base
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import DatasetSpec
from ppgvc.training.engine.summaries import SummaryWriter
from ppgvc.training.engine.task import CompatibilityKey, Objective, Replicate, Task, make_net1_key
from ppgvc.training.net2.dataset import Net2Dataset
from ppgvc.training.net2.evaluation import score_voice
from ppgvc.training.net2.fields import unstack_crops
from ppgvc.training.net2.model import BatchNet2
from ppgvc.training.net2.output_refit import refit_output_layer
from ppgvc.training.net2.run_setup import (
    check_cloning_settings,
    is_refit_enabled,
    resolve_sample_rate,
    resolve_training_schedule,
    select_frozen_network,
    select_net1,
    select_pretrained_net2,
)
from ppgvc.training.net2.variants import create_synthesis_variant
from ppgvc.voices.adaptation import (
    adapt_weights_to_speaker,
    compute_blend_weights,
    make_initial_output_bias,
    make_voice_metadata,
)
from ppgvc.voices.cloning import clone_net2
from ppgvc.voices.reference import Reference, select_evenly
from ppgvc.voices.reference_analysis import InsufficientSpeechError
from ppgvc.voices.voice import Voice

logger = logging.getLogger(__name__)

MAX_EVALUATION_CLIPS = 12


class Net2Task(Task):
    """The task of `train2`. Net1 and the F0 tracker are frozen."""

    training: Train2

    def __init__(self, case: Case, checkpoint_networks: NetworkSet) -> None:
        check_cloning_settings(case.settings)
        self._sample_path = case.directory / SAMPLE_FILE_NAME
        self._net1 = select_net1(case, checkpoint_networks)
        f0_tracker = select_frozen_network(case, checkpoint_networks, F0_TRACKER)
        self.frozen_networks = (self._net1, f0_tracker)
        checkpoint = checkpoint_networks.get(NET2)
        self._pretrained = None if checkpoint else select_pretrained_net2(case, self._net1)
        self._is_fine_tuning = checkpoint.metadata.is_fine_tuned if checkpoint else self._pretrained is not None

        corpus = load_usable_corpus(case.settings.train2.data, case.settings, labeled=False)
        shape = resolve_sample_rate(case.settings.net2, checkpoint_networks, corpus)
        self.training = resolve_training_schedule(
            case.settings.train2, corpus.speech_seconds / 60, self._is_fine_tuning
        )
        self.settings = replace(case.settings, net2=shape, train2=self.training)
        self._variant = create_synthesis_variant(self.settings, self._net1)
        self.dataset = Net2Dataset(self.settings, corpus, self._net1, f0_tracker, self._variant)
        self.corpus_digest = self.dataset.corpus_digest
        self._speaker_f0_hz = self._select_bias_speakers(checkpoint or self._pretrained)

    def get_compatibility_keys(self) -> list[CompatibilityKey]:
        return [
            make_net1_key(self._net1),
            CompatibilityKey("use of sources", bool(self.training.sources)),
            CompatibilityKey("many_speakers", self.training.many_speakers, self._find_speaker_conditioning_conflict),
            CompatibilityKey("cloning_crops", self.training.cloning_crops),
        ]

    def get_dataset_spec(self, shard: slice) -> DatasetSpec[Clip]:
        return self.dataset.get_spec(shard)

    def build(self, replicate: Replicate, progress: tf.Tensor) -> Objective:
        f0_ranges = self.dataset.speaker_f0_ranges.values()
        if self.training.cloning_crops == 1:
            model = BatchNet2(self.settings, self._net1, np.eye(len(f0_ranges)))
            return self._variant.build_objective(model, replicate, progress)
        bias_weights = [compute_blend_weights(self._speaker_f0_hz, f0_range.mean_log2_f0) for f0_range in f0_ranges]
        model = BatchNet2(self.settings, self._net1, np.array(bias_weights))
        return self._variant.build_objective(
            model, lambda compute_losses: replicate(lambda batch: compute_losses(unstack_crops(batch))), progress
        )

    def get_initial_weights(self) -> Arrays:
        """Return the corpus's clone, or the pretrained weights adapted to it, or an output bias for its spectrum."""
        pretrained = self._pretrained
        if pretrained and self._has_same_speakers(pretrained):
            return pretrained.arrays
        if pretrained and (cloned_weights := self._clone_speaker(pretrained)):
            return cloned_weights
        mean_log_magnitude = self.dataset.compute_mean_log_magnitude()
        if pretrained is None:
            stride = define_net2(self.settings.net2, self._net1).stride
            return make_initial_output_bias(self.settings.net2, mean_log_magnitude, stride)
        mean_log2_f0 = self.dataset.f0_range.mean_log2_f0
        return adapt_weights_to_speaker(pretrained, self._net1, self._variant.grid, mean_log2_f0, mean_log_magnitude)

    def to_stored_network(self, weights: Arrays) -> StoredNetwork[VoiceMetadata]:
        dataset = self.dataset
        speaker_f0_hz = self._speaker_f0_hz if self.training.many_speakers else None
        metadata = make_voice_metadata(
            self.settings, self._net1, dataset.f0_range, dataset.speech_minutes, self._is_fine_tuning, speaker_f0_hz
        )
        return StoredNetwork(NET2, self.settings, metadata, weights)

    def finish_network(self, network: StoredNetwork[VoiceMetadata]) -> StoredNetwork[VoiceMetadata]:
        """Refit the output layer to the training clips, if the settings allow it and they hold enough speech."""
        if not is_refit_enabled(self.settings):
            return network
        try:
            network = refit_output_layer(NetworkSet(network, *self.frozen_networks), self._load_reference())
        except InsufficientSpeechError as error:
            logger.info("Net2's output layer is not refitted: the training set has %s.", error)
        else:
            self._write_sample(Voice(NetworkSet(network, *self.frozen_networks)))
        return network

    def evaluate(self, network: StoredNetwork[VoiceMetadata], summary_writer: SummaryWriter) -> dict[str, float]:
        """Convert the demo clip to the case's sample file, and score a single-speaker voice on its held-out clips."""
        voice = Voice(NetworkSet(network, *self.frozen_networks))
        self._write_sample(voice)
        test_clips = self.dataset.split.test
        if not test_clips or self.training.many_speakers:
            return {}
        audio = test_clips[0].load_audio(self.settings)
        encoder = voice.content_encoder
        ppg_figure = create_ppg_figure(encoder.encode(audio).posteriors, encoder.phones, encoder.features.hop_ms)
        summary_writer.add_figure("ppg", ppg_figure)
        summary_writer.add_audio("recorded", audio, ANALYSIS_SAMPLE_RATE)
        summary_writer.add_audio("rebuilt", *voice.convert(audio, ANALYSIS_SAMPLE_RATE))
        return score_voice(voice, subsample_evenly(test_clips, MAX_EVALUATION_CLIPS), self.settings)

    def _write_sample(self, voice: Voice) -> None:
        write_audio(self._sample_path, *voice.convert(*read_audio(DEMO_CLIP_PATH)))

    def _clone_speaker(self, pretrained: StoredNetwork[VoiceMetadata]) -> Arrays | None:
        """Return the weights of the training clips' clone, if `pretrained` is the shipped base on its own Net1."""
        is_shipped_base = pretrained.digest == load_shipped_base().digest
        if (
            self.training.many_speakers
            or not is_shipped_base
            or pretrained.metadata.embedding_space != get_embedding_space(self._net1)
        ):
            return None
        networks = NetworkSet(pretrained, *self.frozen_networks)
        try:
            clone = clone_net2(networks, self._load_reference(), self.settings, for_training=True)
        except InputError as error:
            logger.info("Net2 starts from the base, not from a clone: the training set has %s.", error)
            return None
        logger.info("Net2 starts from a clone of the recordings.")
        return clone.arrays

    def _load_reference(self) -> Reference:
        """Return an evenly spread sample of the training clips."""
        clips = self.dataset.split.train
        sample_rate = self._variant.grid.rate
        indices = select_evenly([clip.duration_seconds for clip in clips])
        recordings = [clips[index].load_audio(self.settings, sample_rate, full_precision=True) for index in indices]
        return Reference(recordings, sample_rate)

    def _select_bias_speakers(self, initial: StoredNetwork[VoiceMetadata] | None) -> dict[str, float]:
        """Return the mean F0 of the speaker of each set of biases.

        A base for cloning only ever blends the sets by F0, so it keeps those of the `initial` network.
        """
        if self.training.cloning_crops > 1 and initial and initial.metadata.speaker_f0_hz:
            return dict(initial.metadata.speaker_f0_hz)
        return {name: 2**f0_range.mean_log2_f0 for name, f0_range in self.dataset.speaker_f0_ranges.items()}

    def _has_same_speakers(self, network: StoredNetwork[VoiceMetadata]) -> bool:
        """Return whether the per-speaker biases of `network` apply to this run as they are."""
        speakers = list(network.metadata.speaker_f0_hz or ())
        return self.training.many_speakers and speakers == list(self._speaker_f0_hz)

    def _find_speaker_conditioning_conflict(self, checkpoint: StoredNetwork[VoiceMetadata]) -> str | None:
        was_multi_speaker = checkpoint.metadata.speaker_f0_hz is not None
        if was_multi_speaker != self.training.many_speakers:
            return f"train2.many_speakers was {was_multi_speaker}"
        return None
