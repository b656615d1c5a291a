"""Mapping: from the analysis of the source to what the voice says."""

import numpy as np

from ppgvc.config.schema import Conversion
from ppgvc.networks.architecture import F0_HOP_MS
from ppgvc.pipeline.f0_mapping import F0Mapper, VoicingGate
from ppgvc.pipeline.f0_statistics import MIN_VOICED_FRAMES
from ppgvc.pipeline.f0_tracker import F0Track
from ppgvc.pipeline.frames import AcousticFrames, SourceFrames
from ppgvc.pipeline.models import VoiceModels
from ppgvc.pipeline.note_sustain import NoteSustainer
from ppgvc.text.phones import SILENCE_INDEX

MAX_SPEECH_SILENCE_POSTERIOR = 0.5


class FrameMapper:
    """Sustains held notes, moves F0 to the voice's range and gates the voicing, without delay.

    Unless `is_live`, it primes the F0 range on all frames of the first push that holds speech.
    """

    def __init__(self, models: VoiceModels, is_live: bool = True) -> None:
        self._note_sustainer = NoteSustainer(models.content_encoder, models.generator.shape, is_live)
        self._f0_mapper = F0Mapper(models.generator.f0_range, Conversion())
        self._needs_priming = not is_live
        self._voicing_gate = VoicingGate()
        self._frames_per_f0_frame = F0_HOP_MS // models.content_encoder.features.hop_ms

    def push(self, source: SourceFrames, options: Conversion) -> AcousticFrames:
        """Map frames from `AnalysisStream`. `options` may differ between pushes."""
        self._f0_mapper.options = options
        source = self._note_sustainer.push(source, options.sing)
        track, is_speech = self._select_f0_frames(source)
        if self._needs_priming:
            self._f0_mapper.prime(track, is_speech)
            self._needs_priming = int(np.sum(track.is_voiced & is_speech)) < MIN_VOICED_FRAMES
        log2_f0 = self._f0_mapper.push(track, is_speech).repeat(self._frames_per_f0_frame)
        posteriors = source.posteriors[:: self._frames_per_f0_frame]
        phone_certainty = np.vecdot(posteriors, posteriors)
        voicing_gain = self._voicing_gate.push(track.confidence, phone_certainty).repeat(self._frames_per_f0_frame)
        return AcousticFrames(source.content, log2_f0, voicing_gain, source)

    def _select_f0_frames(self, source: SourceFrames) -> tuple[F0Track, np.ndarray]:
        """Return the F0 track at the tracker's hop, and whether the content encoder reports speech in each frame."""
        step = self._frames_per_f0_frame
        is_speech = source.posteriors[::step, SILENCE_INDEX] < MAX_SPEECH_SILENCE_POSTERIOR
        return F0Track(source.log2_f0[::step], source.f0_confidence[::step]), is_speech
