"""A voice's text to speech: the choice of its text encoder, and the validation of a request."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from ppgvc.audio.arrays import check_sample_rate
from ppgvc.config.schema import Conversion
from ppgvc.errors import InputError
from ppgvc.pipeline.models import VoiceModels
from ppgvc.storage.metadata import TEXT_ENCODER

if TYPE_CHECKING:
    from ppgvc.pipeline.text_encoder import TextEncoder

MIN_SPEED = 0.25
MAX_SPEED = 4
WARM_UP_TEXT = "Ready."


class SpeechSynthesizer:
    """Loads the text modules and the text encoder on first use, so that conversion starts without them."""

    def __init__(self, models: VoiceModels) -> None:
        self._models = models

    def synthesize(
        self, text: str | Iterable[str], options: Conversion, speed: float, output_rate: int | None
    ) -> Iterator[np.ndarray]:
        """Validate the arguments now, and return an iterator over the blocks of speech."""
        from ppgvc.pipeline.text_synthesis import synthesize_speech
        from ppgvc.text.phonemizer import phonemize_text

        if isinstance(speed, bool) or not isinstance(speed, Real) or not MIN_SPEED <= float(speed) <= MAX_SPEED:
            raise InputError(f"speed must be from {MIN_SPEED} to {MAX_SPEED}, got {speed!r:.60}")
        chunks = map(
            _check_text_chunk, text if isinstance(text, Iterable) and not isinstance(text, str | bytes) else [text]
        )
        voice_rate = self._models.generator.grid.rate
        rate = voice_rate if output_rate is None else check_sample_rate("output_rate", output_rate)
        blocks = synthesize_speech(self._models, self._encoder, phonemize_text(chunks), options, float(speed), rate)
        return filter(len, blocks)

    def warm_up(self) -> None:
        """Load what the first text needs. If the voice cannot speak, `synthesize` reports that."""
        with suppress(InputError):
            next(self.synthesize(WARM_UP_TEXT, Conversion(), speed=1, output_rate=None))

    @cached_property
    def _encoder(self) -> TextEncoder:
        from ppgvc.pipeline.text_encoder import TextEncoder

        stored = self._models.find_embedding_predictor(TEXT_ENCODER)
        if stored is None:
            raise InputError(
                "this voice cannot speak text, because no text encoder was trained on its Net1. Train one with "
                "'ppgvc train-text NAME --data CORPUS', where NAME is the voice's name; import a voice file first"
            )
        return TextEncoder(stored, self._models.content_encoder.stored.settings.net1.code)


def _check_text_chunk(chunk: object) -> str:
    if not isinstance(chunk, str):
        raise InputError(f"text must be a string or an iterable of strings, got {type(chunk).__name__}")
    return chunk
