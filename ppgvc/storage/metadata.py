"""The kinds of stored network, and the typed metadata that an archive's header holds for each."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

from ppgvc.config.schema import EMBEDDING_GAIN_RANGE
from ppgvc.errors import InputError

type JsonObject = Mapping[str, Any]

F0_RANGE_HZ = (30, 2000)
F0_STD_RANGE_SEMITONES = (0, 100)
CONSONANT_STRENGTH_RANGE = (0, 1)
NON_NEGATIVE_RANGE = (0, math.inf)


class Metadata(Protocol):
    """The `info` object of one network in an archive's header."""

    @classmethod
    def from_json(cls, info: JsonObject) -> Self: ...

    def to_json(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Net1Metadata:
    """What conversion needs to know about a Net1, apart from its weights.

    Attributes:
        replaces: The digest of an earlier Net1, if this one was trained to give the same embedding.
        is_noise_trained: Whether it was trained with recorded noise, so that its input needs no noise suppression.
    """

    phones: tuple[str, ...]
    credits: str = ""
    replaces: str = ""
    is_noise_trained: bool = False

    @classmethod
    def from_json(cls, info: JsonObject) -> Self:
        return cls(
            phones=tuple(map(str, read_field(info, "phones", list))),
            credits=read_printable_text(info, "credits"),
            replaces=read_printable_text(info, "replaces"),
            is_noise_trained=bool(info.get("noise_trained")),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "phones": list(self.phones),
            "credits": self.credits,
            "replaces": self.replaces,
            "noise_trained": self.is_noise_trained,
        }


@dataclass(frozen=True)
class TrackerMetadata:
    credits: str = ""

    @classmethod
    def from_json(cls, info: JsonObject) -> Self:
        return cls(read_printable_text(info, "credits"))

    def to_json(self) -> dict[str, Any]:
        return {"credits": self.credits}


@dataclass(frozen=True)
class EmbeddingPredictorMetadata:
    """The metadata of a network that predicts the embedding of one Net1: the adaptor or the text encoder."""

    embedding_space: str
    credits: str = ""

    @classmethod
    def from_json(cls, info: JsonObject) -> Self:
        return cls(read_field(info, "net1", str), read_printable_text(info, "credits"))

    def to_json(self) -> dict[str, Any]:
        return {"net1": self.embedding_space, "credits": self.credits}


@dataclass(frozen=True)
class VoiceMetadata:
    """What conversion needs to know about a Net2, apart from its weights.

    Attributes:
        embedding_space: `get_embedding_space` of the Net1 whose output this Net2 was trained on.
        mean_f0_hz: The speaker's geometric mean F0.
        f0_std_semitones: The standard deviation of the speaker's F0.
        embedding_gain: The factor on Net1's embedding in conversion.
        consonant_strength: The strength of the consonant post-filter; 0 disables it.
        speech_minutes: The duration of the training speech, if it is known.
        is_fine_tuned: Whether training started from another Net2.
        speaker_f0_hz: For a multi-speaker Net2, each speaker's mean F0, in the order of its speaker biases.
        description: One line on how the voice sounds.
        origin: How the weights were made: "trained", "cloned" or "blended".
    """

    embedding_space: str
    mean_f0_hz: float
    f0_std_semitones: float
    embedding_gain: float = 1.0
    consonant_strength: float = 0.0
    speech_minutes: float | None = None
    is_fine_tuned: bool = False
    speaker_f0_hz: Mapping[str, float] | None = None
    credits: str = ""
    description: str = ""
    origin: str = "trained"

    def __post_init__(self) -> None:
        check_range("pitch_hz", self.mean_f0_hz, F0_RANGE_HZ)
        check_range("pitch_spread", self.f0_std_semitones, F0_STD_RANGE_SEMITONES)
        check_range("code_gain", self.embedding_gain, EMBEDDING_GAIN_RANGE)
        check_range("consonants", self.consonant_strength, CONSONANT_STRENGTH_RANGE)
        if self.speech_minutes is not None:
            check_range("speech_minutes", self.speech_minutes, NON_NEGATIVE_RANGE)
        for speaker, f0_hz in (self.speaker_f0_hz or {}).items():
            check_range(f"speakers[{reprlib.repr(speaker)}]", f0_hz, F0_RANGE_HZ)

    @classmethod
    def from_json(cls, info: JsonObject) -> Self:
        return cls(
            embedding_space=read_field(info, "net1", str),
            mean_f0_hz=read_number(info, "pitch_hz"),
            f0_std_semitones=read_number(info, "pitch_spread"),
            embedding_gain=info.get("code_gain", 1.0),
            consonant_strength=info.get("consonants", 0.0),
            speech_minutes=info.get("speech_minutes"),
            is_fine_tuned=bool(info.get("fine_tuned")),
            speaker_f0_hz=read_field(info, "speakers", dict) if "speakers" in info else None,
            credits=read_printable_text(info, "credits"),
            description=read_printable_text(info, "description"),
            origin=read_printable_text(info, "origin") or "trained",
        )

    def to_json(self) -> dict[str, Any]:
        info: dict[str, Any] = {
            "net1": self.embedding_space,
            "credits": self.credits,
            "pitch_hz": self.mean_f0_hz,
            "pitch_spread": self.f0_std_semitones,
            "code_gain": self.embedding_gain,
            "consonants": self.consonant_strength,
            "speech_minutes": self.speech_minutes,
            "fine_tuned": self.is_fine_tuned,
            "description": self.description,
            "origin": self.origin,
        }
        if self.speaker_f0_hz is not None:
            info["speakers"] = dict(self.speaker_f0_hz)
        return info


@dataclass(frozen=True)
class CheckpointMetadata:
    """The position of a training run, and the corpus that it reads. The budget counts from `budget_start_step`."""

    step: int
    training_seconds: float
    preparation_seconds: float
    data_path: str
    corpus_digest: str
    budget_start_step: int = 0

    @classmethod
    def from_json(cls, info: JsonObject) -> Self:
        return cls(
            step=read_field(info, "step", int),
            training_seconds=read_number(info, "seconds"),
            preparation_seconds=read_number(info, "preparing"),
            data_path=read_field(info, "data", str),
            corpus_digest=read_field(info, "corpus", str),
            budget_start_step=read_field(info, "budget_start", int) if "budget_start" in info else 0,
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "seconds": self.training_seconds,
            "preparing": self.preparation_seconds,
            "data": self.data_path,
            "corpus": self.corpus_digest,
            "budget_start": self.budget_start_step,
        }


@dataclass(frozen=True)
class NetworkKind[M: Metadata]:
    """Everything that differs between the kinds of stored network.

    Attributes:
        name: The key in an archive's header, and the prefix of the archive's members.
        title: The name in messages.
        file_name: The finished network's file in a case's directory.
        run_directory_name: The directory of its checkpoints in a case's directory.
        settings_prefixes: The settings that the weights depend on. Only these are stored, so no path is.
        format_version: The oldest version of the file format that has this kind.
    """

    name: str
    title: str
    file_name: str
    run_directory_name: str
    settings_prefixes: tuple[str, ...]
    metadata_type: type[M]
    format_version: int = 1


NET1 = NetworkKind("net1", "Net1", "net1.npz", "train1", ("features.", "net1."), Net1Metadata)
NET2 = NetworkKind("net2", "voice", "voice.npz", "train2", ("net2.",), VoiceMetadata)
F0_TRACKER = NetworkKind("tracker", "pitch tracker", "tracker.npz", "train-pitch", ("tracker.",), TrackerMetadata)
TEXT_ENCODER = NetworkKind(
    "text", "text encoder", "text.npz", "train-text", ("text.",), EmbeddingPredictorMetadata, format_version=2
)
ADAPTOR = NetworkKind(
    "adaptor", "adaptor", "adaptor.npz", "train-adaptor", ("adaptor.",), EmbeddingPredictorMetadata, 2
)
NETWORK_KINDS: dict[str, NetworkKind[Any]] = {
    kind.name: kind for kind in (NET1, NET2, F0_TRACKER, ADAPTOR, TEXT_ENCODER)
}


def read_field[T](info: JsonObject, key: str, expected_type: type[T]) -> T:
    """Return `info[key]`, which must be present and of `expected_type`."""
    value = info.get(key)
    if not isinstance(value, expected_type):
        raise InputError(f"{key} must be of type {expected_type.__name__}, got {reprlib.repr(value)}")
    return value


def read_number(info: JsonObject, key: str) -> float:
    """Return `info[key]`, which must be a finite, non-negative number."""
    check_range(key, info.get(key), NON_NEGATIVE_RANGE)
    return float(info[key])


def read_printable_text(info: JsonObject, key: str) -> str:
    """Return the optional text `info[key]`, with spaces in place of control characters."""
    return "".join(character if character.isprintable() else " " for character in str(info.get(key, "")))


def check_range(key: str, value: object, limits: tuple[float, float]) -> None:
    """Raise InputError unless `value` is a finite number within the inclusive `limits`."""
    minimum, maximum = limits
    if not isinstance(value, int | float) or not minimum <= value <= maximum or value == math.inf:
        raise InputError(f"{key} must be from {minimum} to {maximum}, got {reprlib.repr(value)}")
