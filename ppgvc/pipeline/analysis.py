"""Analysis: 16 kHz audio to the source's content, F0 and power."""

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.framing import FrameAligner
from ppgvc.dsp.levels import PowerMeter
from ppgvc.dsp.mfcc import MelExtractor
from ppgvc.dsp.stft import Grid
from ppgvc.networks.architecture import F0_HOP_MS
from ppgvc.pipeline.content_encoder import ContentStream
from ppgvc.pipeline.f0_tracker import F0Stream
from ppgvc.pipeline.frames import SourceFrames
from ppgvc.pipeline.generator import select_content_input
from ppgvc.pipeline.models import VoiceModels


class AnalysisStream:
    """Runs `content_stream` and the F0 tracker side by side, and aligns their frames."""

    def __init__(self, models: VoiceModels, content_stream: ContentStream, is_live: bool = True) -> None:
        features = models.content_encoder.features
        self._net2_shape = models.generator.shape
        self._mel_extractor = MelExtractor(features, models.content_encoder.mel_bank)
        self._content_stream = content_stream
        self._f0_stream = F0Stream(models.f0_tracker if is_live else models.file_f0_tracker)
        self._power_meter = PowerMeter(Grid(ANALYSIS_SAMPLE_RATE, features.hop_ms).window, features.hop)
        self._frames_per_f0_frame = F0_HOP_MS // features.hop_ms
        self._aligner = FrameAligner(self._frames_per_f0_frame)

    def push(self, audio: np.ndarray, is_last: bool = False) -> SourceFrames:
        """Take 16 kHz (samples,), and return the frames that are now final, which span whole frames of the tracker."""
        mel_power = self._mel_extractor.push(audio)
        content = self._content_stream.push(audio, mel_power, is_last)
        f0_track = self._f0_stream.push(audio)
        aligned = self._aligner.push(
            select_content_input(self._net2_shape, content),
            content.posteriors,
            f0_track.log2_f0.repeat(self._frames_per_f0_frame),
            f0_track.confidence.repeat(self._frames_per_f0_frame),
            mel_power,
            self._power_meter.push(audio),
        )
        return SourceFrames(*aligned)
