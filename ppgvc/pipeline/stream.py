"""The conversion engine, for files and live audio: analysis, mapping, then synthesis."""

from typing import Any

import numpy as np

from ppgvc.audio.arrays import check_sample_rate
from ppgvc.config.schema import Conversion
from ppgvc.pipeline.analysis import AnalysisStream
from ppgvc.pipeline.content_encoder import ContentStream
from ppgvc.pipeline.frames import SourceFrames
from ppgvc.pipeline.mapping import FrameMapper
from ppgvc.pipeline.models import VoiceModels
from ppgvc.pipeline.postprocessing import PostProcessor
from ppgvc.pipeline.preprocessing import LEAD_IN_MS, PreProcessor, split_to_mono
from ppgvc.pipeline.synthesis import SynthesisStream
from ppgvc.pipeline.validation import InputValidator, resolve_option_change

MAX_CHUNK_SECONDS = 5  # A longer block is processed in chunks, which bounds the memory use.


class Stream:
    """Converts a signal that arrives in blocks. The block sizes change the result only inaudibly.

    Unless `is_live`, estimates also use the later frames of each call to `synthesize`, whose sizes then matter.
    """

    def __init__(
        self,
        models: VoiceModels,
        content_stream: ContentStream,
        rate: int,
        options: Conversion,
        output_rate: int | None = None,
        is_live: bool = True,
    ) -> None:
        self._generator = models.generator
        voice_rate = self._generator.grid.rate
        self.input_rate = check_sample_rate("rate", rate)
        self.rate = voice_rate if output_rate is None else check_sample_rate("output_rate", output_rate)
        self.options = options
        self._validator = InputValidator(self.input_rate)
        self._preprocessor = PreProcessor(models, self.input_rate)
        self._analysis = AnalysisStream(models, content_stream, is_live)
        self._mapper = FrameMapper(models, is_live)
        self._synthesis = SynthesisStream(models, options.griffin_lim or 0, is_live)
        self._postprocessor = PostProcessor(voice_rate, self.rate, LEAD_IN_MS)
        self._input_sample_count = 0

    def analyze(self, audio: np.ndarray, is_last: bool) -> SourceFrames:
        """Run the first half of `push` on mono float32. It may run on another thread than the second half."""
        self._input_sample_count += len(audio)
        return self._analysis.push(self._preprocessor.push(audio, is_last), is_last)

    def synthesize(self, source: SourceFrames, is_last: bool) -> np.ndarray:
        """Run the second half of `push`."""
        options = self.options
        frames = self._mapper.push(source, options)
        audio = self._synthesis.push(frames, is_last, options.dynamics)
        if is_last:
            return self._postprocessor.flush(audio, self._input_sample_count * self.rate / self.input_rate)
        return self._postprocessor.push(audio)

    def push(self, block: np.ndarray) -> np.ndarray:
        """Take (samples,) or (samples, channels), and return the mono output, at `self.rate`, that is now final."""
        return self._convert_block(block, is_last=False)

    def flush(self, block: np.ndarray | None = None) -> np.ndarray:
        """End the stream, with an optional last block, and return the rest. The output is as long as the input."""
        return self._convert_block(np.zeros(0) if block is None else block, is_last=True)

    def set_options(self, **options: Any) -> None:
        """Change options of `Voice.convert` from the next block on, except `encoder` and `griffin_lim`."""
        self.options = resolve_option_change(self._generator, self.options, options)

    def _convert_block(self, block: np.ndarray, is_last: bool) -> np.ndarray:
        chunks = split_to_mono(self._validator.push(block, is_last), MAX_CHUNK_SECONDS * self.input_rate)
        outputs = [
            self.synthesize(self.analyze(chunk, is_last and is_final), is_last and is_final)
            for chunk, is_final in chunks
        ]
        return np.concatenate(outputs)
