"""The types, defaults and ranges of the settings. docs/settings.md explains each one."""

from dataclasses import dataclass, field
from typing import Any, Literal

ANALYSIS_SAMPLE_RATE = 16_000  # In Hz. The output rate of a voice is `net2.sample_rate`.
EMBEDDING_GAIN_RANGE = (0.5, 2)


def _define_number(default: float | None, minimum: float, maximum: float) -> Any:
    """Return a dataclass field whose inclusive range `apply_overrides` enforces."""
    return field(default=default, metadata={"range": (minimum, maximum)})


def _define_steps(default: int | None) -> Any:
    """Return the field of a budget in steps. Overriding it clears a budget in minutes from an earlier layer."""
    return field(default=default, metadata={"range": (1, 1e9), "clears": "minutes"})


@dataclass(frozen=True)
class Features:
    """The MFCC front end of Net1."""

    hop_ms: Literal[5, 10] = 10
    window_ms: int = _define_number(25, 10, 32)
    n_mels: int = _define_number(80, 20, 128)
    n_mfcc: int = _define_number(40, 8, 128)
    preemphasis: float = _define_number(0.97, 0, 0.999)
    mean_seconds: float = _define_number(2.0, 0.1, 600)

    @property
    def hop(self) -> int:
        """The frame period in samples."""
        return ANALYSIS_SAMPLE_RATE * self.hop_ms // 1000

    @property
    def window(self) -> int:
        """The window length in samples."""
        return ANALYSIS_SAMPLE_RATE * self.window_ms // 1000


@dataclass(frozen=True)
class Shape:
    """The architecture of a causal network that runs every `step_ms` and whose output lags by `lookahead_ms`."""

    width: int = _define_number(128, 8, 2048)
    blocks: int = _define_number(3, 1, 48)
    step_ms: Literal[10, 20] = 10
    lookahead_ms: int = _define_number(30, 0, 500)


@dataclass(frozen=True)
class Net1Shape(Shape):
    """The architecture of Net1, the content encoder. `code` is the size of the content embedding."""

    width: int = _define_number(256, 8, 2048)
    blocks: int = _define_number(8, 1, 48)
    step_ms: Literal[10, 20] = 20
    lookahead_ms: int = _define_number(40, 0, 500)
    code: int = _define_number(64, 4, 512)
    file_delay_ms: Literal[0, 40, 80, 120, 160, 200] = (
        0  # the further look-ahead of a block that only files pass through
    )


@dataclass(frozen=True)
class Net2Shape(Shape):
    """The architecture of Net2, the generator."""

    width: int = _define_number(192, 8, 2048)
    blocks: int = _define_number(6, 1, 48)
    lookahead_ms: int = _define_number(10, 0, 500)
    input: Literal["code", "posteriors"] = "code"
    synthesis: Literal["source_filter", "magnitude"] = "source_filter"
    sample_rate: Literal[16_000, 24_000, 32_000, 48_000] | None = None  # None selects it from the corpus.


@dataclass(frozen=True)
class TextShape(Shape):
    """The architecture of the text encoder. The inherited fields, except `width`, apply only to its frame decoder."""

    width: int = _define_number(192, 8, 2048)
    blocks: int = _define_number(4, 1, 48)
    step_ms: Literal[10, 20] = 20
    lookahead_ms: int = _define_number(20, 0, 500)
    encoder_blocks: int = _define_number(3, 1, 48)


@dataclass(frozen=True)
class AdaptorShape(Shape):
    """The architecture of the adaptor, which maps Whisper's features to Net1's embedding."""

    width: int = _define_number(256, 8, 2048)
    step_ms: Literal[20] = 20
    lookahead_ms: int = _define_number(120, 0, 500)


@dataclass(frozen=True)
class Training:
    """The settings that every training task has."""

    data: str = "datasets/timit"
    steps: int | None = _define_steps(8000)
    minutes: float | None = _define_number(None, 0.001, 1e6)  # When set, it replaces `steps` as the budget.
    init: str | None = None
    batch_size: int = _define_number(32, 1, 4096)
    crop_seconds: float = _define_number(4.0, 0.5, 60)
    learning_rate: float = _define_number(3e-3, 0, 1)
    weight_decay: float = _define_number(0.1, 0, 10)
    augment: bool = True
    held_out: float = _define_number(0.03, 0, 0.5)
    checkpoint_minutes: float = _define_number(2.0, 0, 1e4)
    credits: str = ""


@dataclass(frozen=True)
class Train1(Training):
    """The training of Net1."""

    phones: str | None = None  # "timit", "corpus" or a list. None selects one of the first two from the labels.
    detail_weight: float = _define_number(0.0, 0, 100)
    teacher_weight: float = _define_number(0.0, 0, 100)
    teacher_net1: str | None = None
    noise: str | None = None
    freeze_code: bool = False


@dataclass(frozen=True)
class Train2(Training):
    """The training of Net2."""

    data: str = "datasets/arctic/slt"
    steps: int | None = _define_steps(None)  # If `minutes` is also None, the corpus size sets the budget.
    batch_size: int = _define_number(16, 1, 4096)
    crop_seconds: float = _define_number(2.0, 0.5, 60)
    description: str = ""
    net1: str | None = None
    sources: str | None = None
    from_base: bool = True
    denoise_db: float = _define_number(30.0, 0, 100)
    many_speakers: bool = False
    cloning_crops: int = _define_number(1, 1, 64)  # More than one trains a base to be cloned from.
    tuning_rate: float = _define_number(1e-3, 0, 1)
    code_jitter: float = _define_number(0.0, 0, 10)
    code_gain: float = _define_number(1.25, *EMBEDDING_GAIN_RANGE)
    consonants: float = _define_number(1.0, 0, 1)
    refit: bool = True
    content_weight: float = _define_number(2.0, 0, 100)
    adversarial_from: float = _define_number(0.3, 0, 1)
    adversarial_learning_rate: float = _define_number(5e-4, 0, 1)


@dataclass(frozen=True)
class TrainPitch(Training):
    """The training of the F0 tracker."""

    steps: int | None = _define_steps(3000)
    crop_seconds: float = _define_number(1.5, 0.5, 60)
    hours: float = _define_number(3.0, 0.001, 1e5)


@dataclass(frozen=True)
class TrainText(Training):
    """The training of the text encoder."""

    data: str = "datasets/arctic/slt"
    steps: int | None = _define_steps(2000)
    crop_seconds: float = _define_number(2.4, 0.5, 60)
    net1: str | None = None
    sources: str | None = None
    main_fraction: float = _define_number(0.3, 0, 0.99)
    phone_weight: float = _define_number(0.05, 0, 100)


@dataclass(frozen=True)
class TrainAdaptor(Training):
    """The training of the Whisper adaptor."""

    data: str = "datasets/librispeech"
    steps: int | None = _define_steps(4000)
    batch_size: int = _define_number(24, 1, 4096)
    crop_seconds: float = _define_number(2.5, 0.5, 60)
    net1: str | None = None
    noise: str | None = None
    phone_weight: float = _define_number(0.06, 0, 100)
    normalize_speakers: bool = True


@dataclass(frozen=True)
class Conversion:
    """The default input and the options of conversion."""

    data: str = "datasets/arctic/bdl"
    encoder: Literal["auto", "net1", "whisper"] = "auto"
    pitch: float = _define_number(0.0, -36, 36)
    keep_pitch: bool = False
    source_pitch: float | None = _define_number(None, 30, 1500)
    intonation: float | None = _define_number(None, 0, 3)  # None matches the voice's F0 deviation.
    sing: bool = False
    dynamics: float = _define_number(1.0, 0, 1)  # 1 follows the source's level, and 0 keeps the voice's own.
    griffin_lim: int | None = _define_number(None, 0, 1000)  # None uses the synthesis type's default.


@dataclass(frozen=True)
class Settings:
    """All the settings of a case."""

    logdir: str = "logdir"
    cache_gigabytes: float = _define_number(50.0, 0, 1e6)
    seed: int = _define_number(0, 0, 2**31 - 1)
    threads: int | None = _define_number(None, 1, 1024)  # None uses every core.
    gpu: str | None = None  # Comma-separated device indices. None uses the first GPU, if there is one.
    cpu_devices: int = _define_number(1, 1, 64)
    precision: Literal["float32", "bfloat16"] = "float32"
    int8: bool = True  # Applies to inference. `precision` applies to training.
    features: Features = Features()
    net1: Net1Shape = Net1Shape()
    net2: Net2Shape = Net2Shape()
    tracker: Shape = Shape()
    text: TextShape = TextShape()
    adaptor: AdaptorShape = AdaptorShape()
    train1: Train1 = Train1()
    train2: Train2 = Train2()
    train_pitch: TrainPitch = TrainPitch()
    train_text: TrainText = TrainText()
    train_adaptor: TrainAdaptor = TrainAdaptor()
    convert: Conversion = Conversion()
