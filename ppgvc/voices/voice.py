"""A voice: its networks, and the calls that convert audio with them."""

import copy
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ppgvc.audio.channels import downmix_array
from ppgvc.config.case import Case
from ppgvc.config.loader import find_case
from ppgvc.config.schema import Conversion
from ppgvc.errors import InputError
from ppgvc.media.conversion import convert_file
from ppgvc.media.options import VoiceKeywords
from ppgvc.pipeline.encoder_selection import EncoderName, open_content_stream, resolve_encoder
from ppgvc.pipeline.f0_tracker import F0Tracker
from ppgvc.pipeline.models import VoiceModels
from ppgvc.pipeline.offline import convert_recording
from ppgvc.pipeline.posteriorgram import Analysis, analyze_recording
from ppgvc.pipeline.stream import Stream
from ppgvc.pipeline.validation import resolve_options
from ppgvc.storage.archive import NetworkSet
from ppgvc.storage.registry import find_voice_path, load_voice_networks
from ppgvc.voices.files import parse_path, save_voice_file
from ppgvc.voices.speech import SpeechSynthesizer


class Voice:
    """Threads may share one. `options` are the defaults of its conversions."""

    def __init__(self, networks: NetworkSet, options: Conversion | None = None, use_int8: bool = True) -> None:
        self.networks = networks
        self.options = options or Conversion()
        self.models = VoiceModels(networks, use_int8)
        self.content_encoder = self.models.content_encoder
        self.generator = self.models.generator
        self.grid = self.generator.grid
        self.rate = self.grid.rate
        self.f0_range = self.generator.f0_range
        self.is_f0_conditioned = self.generator.is_f0_conditioned
        self._speech = SpeechSynthesizer(self.models)

    def __reduce__(self) -> tuple[type[Voice], tuple[Any, ...]]:
        return Voice, (self.networks, self.options, self.models.use_int8)

    def __copy__(self) -> Voice:
        """Share the inference sessions, which `__reduce__` would rebuild."""
        voice = object.__new__(Voice)
        vars(voice).update(vars(self))
        return voice

    @property
    def f0_tracker(self) -> F0Tracker:
        return self.models.f0_tracker

    def convert(self, audio: ArrayLike, rate: int, **options: Unpack[VoiceKeywords]) -> tuple[np.ndarray, int]:
        """Convert a whole signal.

        Args:
            audio: (samples,), (samples, channels) or (channels, samples), as floats or full-scale integers.
            rate: The sample rate of `audio`.
            options: `pitch` in semitones, `keep_pitch`, `source_pitch` in hertz, and `griffin_lim`.
        Returns:
            Mono float32 of the same duration, and its sample rate.
        """
        return np.concatenate(list(self.convert_blocks([downmix_array(audio, rate)], rate, **options))), self.rate

    def convert_blocks(
        self,
        blocks: Iterable[np.ndarray],
        rate: int,
        *,
        output_rate: int | None = None,
        threads: int = 1,
        **options: Unpack[VoiceKeywords],
    ) -> Iterator[np.ndarray]:
        """Convert a whole recording as `convert` does, block by block, in constant memory."""
        return convert_recording(self.models, blocks, rate, self.resolve_options(**options), output_rate, threads)

    convert_file = convert_file

    def stream(self, rate: int, *, output_rate: int | None = None, **options: Unpack[VoiceKeywords]) -> Stream:
        """Open a converter for input at `rate` that arrives in blocks. It takes the options of `convert`."""
        resolved = self.resolve_options(**options)
        encoder = resolve_encoder(self.models, resolved.encoder, is_live=True)
        return Stream(self.models, open_content_stream(self.models, encoder), rate, resolved, output_rate)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the voice to one self-contained file. An existing file is replaced only with `overwrite`."""
        save_voice_file(self.networks, path, overwrite)

    def speak(
        self,
        text: str | Iterable[str],
        *,
        speed: float = 1.0,
        pitch: float | None = None,
        intonation: float | None = None,
    ) -> tuple[np.ndarray, int]:
        """Read English text aloud.

        Args:
            text: The text, or its consecutive chunks, such as the lines of an open file.
            speed: The speaking rate, from 0.25 to 4.
            pitch: The pitch shift in semitones.
            intonation: The factor on F0 movements.
        Returns:
            Mono float32, and its sample rate.
        """
        return np.concatenate(list(self.speak_stream(text, speed=speed, pitch=pitch, intonation=intonation))), self.rate

    def speak_stream(
        self,
        text: str | Iterable[str],
        *,
        speed: float = 1.0,
        pitch: float | None = None,
        intonation: float | None = None,
        output_rate: int | None = None,
    ) -> Iterator[np.ndarray]:
        """Yield the speech of `speak` in blocks, in constant memory. Text without words fails at the first block."""
        options: dict[str, Any] = {"pitch": pitch, "intonation": intonation}
        resolved = self.resolve_options(**{name: value for name, value in options.items() if value is not None})
        return self._speech.synthesize(text, resolved, speed, output_rate)

    def prepare_speech(self) -> None:
        """Load the text encoder now, instead of at the first text."""
        self._speech.warm_up()

    def analyze(self, audio: np.ndarray, rate: int) -> Analysis:
        """Return the posteriorgram, the embedding and F0 of (samples,) or (samples, channels) at `rate`."""
        return analyze_recording(self.models, [audio], rate)

    def resolve_encoder(self, **options: Any) -> EncoderName:
        """Return the content encoder that `convert` uses with `options`."""
        return resolve_encoder(self.models, self.resolve_options(**options).encoder, is_live=False)

    def with_options(self, options: Conversion) -> Voice:
        """Return a voice that shares these networks and has other default options."""
        voice = copy.copy(self)
        voice.options = options
        return voice

    def resolve_options(self, **options: Any) -> Conversion:
        """Return the voice's default options with `options` applied, or raise InputError if it cannot use them."""
        return resolve_options(self.generator, self.options, options)


def load_voice(case: Case) -> Voice:
    networks = load_voice_networks(case)
    try:
        return Voice(networks, case.settings.convert, case.settings.int8)
    except InputError as error:
        raise InputError(f"{find_voice_path(case)}: not a usable voice: {error}") from None


def load(name: str | Path, logdir: str | Path | None = None) -> Voice:
    """Load the voice in the file `name`, or the one of that name: in `logdir`, else installed, else shipped."""
    path = parse_path("name", name)
    reference = name if isinstance(name, str) else str(path.absolute())
    overrides = {} if logdir is None else {"logdir": str(parse_path("logdir", logdir))}
    voice = load_voice(find_case(reference, overrides))
    voice.prepare_speech()
    return voice
