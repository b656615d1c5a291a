"""Synthesis: acoustic frames to audio at the voice's sample rate."""

import numpy as np

from ppgvc.dsp.framing import FrameAligner
from ppgvc.dsp.griffin_lim import GriffinLim
from ppgvc.dsp.stft import InverseStft, compute_frame_power
from ppgvc.pipeline.breath import BreathRestorer
from ppgvc.pipeline.consonant_filter import ConsonantPostFilter
from ppgvc.pipeline.frames import AcousticFrames, SourceFrames
from ppgvc.pipeline.generator import GeneratorStream
from ppgvc.pipeline.level_follower import HeadroomControl, LevelFollower
from ppgvc.pipeline.models import VoiceModels
from ppgvc.pipeline.music_gate import MusicGate
from ppgvc.text.phones import SILENCE_INDEX


class SynthesisStream:
    """Net2, the stages that follow the source, then the inverse STFT or Griffin-Lim.

    Output sample 0 is at the center of frame 0. Either every block has `source` frames, or none does.
    """

    def __init__(self, models: VoiceModels, griffin_lim_iterations: int = 0, is_live: bool = True) -> None:
        grid = models.generator.grid
        self._grid = grid
        self._generator = GeneratorStream(models.generator)
        self._aligner = FrameAligner()
        self._consonant_filter = ConsonantPostFilter(models.consonant_filter) if models.consonant_filter else None
        self._headroom_control = HeadroomControl(grid.hop_ms)
        self._level_follower = LevelFollower(grid.hop_ms, is_live)
        self._music_gate = MusicGate(grid.hop_ms, is_live)
        self._breath_restorer = BreathRestorer(grid, models.mel_to_density, is_live)
        self._vocoder = GriffinLim(grid, griffin_lim_iterations) if griffin_lim_iterations else InverseStft(grid)
        self._samples_to_discard = self._vocoder.offset_samples

    def push(self, frames: AcousticFrames, is_last: bool = False, dynamics: float = 1.0) -> np.ndarray:
        """Return the float32 samples that are now final, (samples,). `dynamics` is that of `Conversion`."""
        spectrogram = self._generator.push(frames)
        if frames.source:
            spectrogram, *source = self._aligner.push(spectrogram, *frames.source)
            spectrogram = self._follow_source(spectrogram, SourceFrames(*source), dynamics)
        audio = self._vocoder.push(spectrogram, is_last)
        discarded_count = min(self._samples_to_discard, len(audio))
        self._samples_to_discard -= discarded_count
        return audio[discarded_count:]

    def _follow_source(self, spectrogram: np.ndarray, source: SourceFrames, dynamics: float) -> np.ndarray:
        """Give complex (frames, bins) the consonant detail, level and breaths of the same frames of `source`."""
        if self._consonant_filter:
            spectrogram = self._consonant_filter.push(source.mel_power, source.posteriors, spectrogram)
        source = source._replace(power=self._headroom_control.push(source.power))
        output_power = compute_frame_power(spectrogram, self._grid)
        gain = self._level_follower.push(source.power, output_power, source.posteriors[:, SILENCE_INDEX], dynamics)
        gain *= self._music_gate.push(source.posteriors, source.f0_confidence, source.power)
        spectrogram.view(np.float32)[:] *= gain[:, None]
        self._breath_restorer.push(source, spectrogram, dynamics)
        return spectrogram
