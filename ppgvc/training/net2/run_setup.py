"""The decisions that precede a Net2 run: its frozen networks, initial weights, sample rate and budget."""

import logging
from dataclasses import replace
from typing import Any

from ppgvc.config.case import Case
from ppgvc.config.schema import Net2Shape, Settings, Train2
from ppgvc.corpora.validation import CorpusReport
from ppgvc.errors import InputError
from ppgvc.networks.architecture import F0_HOP_MS
from ppgvc.storage.archive import NetworkSet, StoredNetwork, find_structure_difference, get_embedding_space
from ppgvc.storage.metadata import NET1, NET2, Metadata, Net1Metadata, NetworkKind, VoiceMetadata
from ppgvc.storage.registry import (
    get_network_path,
    load_named_network,
    load_shipped_base,
    load_trained_or_shipped_network,
)
from ppgvc.training.engine.initialization import ADAPTABLE_SETTING_SUFFIXES, load_pretrained_network

logger = logging.getLogger(__name__)

# With less speech than this, fine-tuning uses lower learning rates, or Net2 forgets the sounds that the corpus lacks.
FULL_LEARNING_RATE_SPEECH_MINUTES = 50
BASE_BUDGET_MINUTES = 2.5
MAX_FINE_TUNING_BUDGET_MINUTES = 20
FROM_SCRATCH_BUDGET_FACTOR = 3


def check_cloning_settings(settings: Settings) -> None:
    """Raise InputError if `train2.cloning_crops` is above 1 for a Net2 that cloning cannot fit."""
    training = settings.train2
    requirements = {
        "train2.many_speakers=true": training.many_speakers,
        "no train2.sources": not training.sources,
        **_evaluate_regression_requirements(settings),
    }
    unmet = [name for name, is_met in requirements.items() if not is_met]
    if training.cloning_crops > 1 and unmet:
        raise InputError(f"train2.cloning_crops={training.cloning_crops} needs {', '.join(unmet)}")


def is_refit_enabled(settings: Settings) -> bool:
    """Return whether `train2.refit` is set, for one speaker's Net2 of a kind that the regression can fit."""
    training = settings.train2
    is_supported = settings.features.hop_ms == F0_HOP_MS and all(_evaluate_regression_requirements(settings).values())
    return training.refit and not training.many_speakers and is_supported


def _evaluate_regression_requirements(settings: Settings) -> dict[str, bool]:
    """Return whether each setting that `voices.spectral_fitting` needs is met, by its description."""
    shape = settings.net2
    return {
        "net2.input=code": shape.input == "code",
        "net2.synthesis=source_filter": shape.synthesis == "source_filter",
        "net2.step_ms equal to features.hop_ms": shape.step_ms == settings.features.hop_ms,
    }


def select_net1(case: Case, checkpoint_networks: NetworkSet) -> StoredNetwork[Net1Metadata]:
    """Return the Net1 that `train2.net1` names, or else the result of `select_frozen_network`."""
    if name := case.settings.train2.net1:
        return load_named_network(case, name, NET1)
    return select_frozen_network(case, checkpoint_networks, NET1)


def select_frozen_network[M: Metadata](
    case: Case, checkpoint_networks: NetworkSet, kind: NetworkKind[M]
) -> StoredNetwork[M]:
    """Return the case's own network of `kind`, or else the checkpoint's, or else the shipped one.

    A run that started on a shipped network therefore keeps it when a later release ships another.
    """
    if kind in checkpoint_networks and not get_network_path(case, kind).exists():
        return checkpoint_networks[kind]
    return load_trained_or_shipped_network(case, kind)


def select_pretrained_net2(case: Case, net1: StoredNetwork[Net1Metadata]) -> StoredNetwork[VoiceMetadata] | None:
    """Return the Net2 that `train2.init` names, or else the shipped base. Log why, if the base is incompatible."""
    training = case.settings.train2
    if training.init:
        return load_pretrained_network(case, training.init, NET2)
    if not training.from_base or training.many_speakers:
        return None
    base = load_shipped_base()
    incompatibility = find_structure_difference(base, case.settings, ADAPTABLE_SETTING_SUFFIXES)
    if base.metadata.embedding_space != get_embedding_space(net1):
        incompatibility = "the base needs the shipped Net1's embeddings, and this case uses another Net1"
    if incompatibility:
        logger.info("Net2 is trained from scratch, not from the shipped base: %s.", incompatibility)
        return None
    return base


def resolve_sample_rate(shape: Net2Shape, checkpoint_networks: NetworkSet, corpus: CorpusReport) -> Net2Shape:
    """Return `shape` with `sample_rate` set: its own value, or else the checkpoint's, or else the corpus's."""
    sample_rate: Any = shape.sample_rate
    if not sample_rate and NET2 in checkpoint_networks:
        sample_rate = checkpoint_networks[NET2].settings.net2.sample_rate
    if not sample_rate:
        sample_rate = corpus.output_sample_rate
    return replace(shape, sample_rate=sample_rate)


def resolve_training_schedule(training: Train2, speech_minutes: float, is_fine_tuning: bool) -> Train2:
    """Return `training` with the learning rates of this kind of run, and with a default budget if it has none."""
    if is_fine_tuning and not training.many_speakers:
        learning_rate_scale = min(1.0, speech_minutes / FULL_LEARNING_RATE_SPEECH_MINUTES) ** (1 / 3)
        training = replace(
            training,
            learning_rate=learning_rate_scale * training.tuning_rate,
            adversarial_learning_rate=learning_rate_scale * training.adversarial_learning_rate,
        )
    if training.steps or training.minutes:
        return training
    minutes = round(min(BASE_BUDGET_MINUTES + speech_minutes, MAX_FINE_TUNING_BUDGET_MINUTES))
    if not is_fine_tuning:
        minutes *= FROM_SCRATCH_BUDGET_FACTOR
    logger.info(
        "No budget was given: taking %d minutes for %.1f minutes of speech. --minutes overrides it.",
        minutes,
        speech_minutes,
    )
    return replace(training, minutes=minutes)
