"""Net2: acoustic frames to a complex spectrogram, with one class for each value of `net2.synthesis`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ppgvc.config.schema import Net2Shape
from ppgvc.dsp.griffin_lim import RandomPhaseSynthesizer
from ppgvc.dsp.source_filter import SourceFilterSynthesizer, add_minimum_phase
from ppgvc.networks.architecture import Network, define_net2, get_net2_grid
from ppgvc.networks.session import NetworkStream, OnnxNetwork
from ppgvc.pipeline.content_encoder import Content
from ppgvc.pipeline.f0_statistics import F0Range
from ppgvc.pipeline.frames import AcousticFrames
from ppgvc.storage.archive import Arrays, StoredNetwork, get_weight
from ppgvc.storage.metadata import Net1Metadata, VoiceMetadata
from ppgvc.system.blas import SINGLE_THREADED_BLAS

# Net2's F0 input is F0_INPUT_SCALE * (log2_f0 - mean_log2_f0), clipped to +/-F0_INPUT_LIMIT (0.75 octave).
F0_INPUT_SCALE = 4.0
F0_INPUT_LIMIT = 3.0

# Takes Net2's output, (frames, outputs), and the latest input frames. Returns a complex (frames, bins).
type SpectrogramSynthesizer = Callable[[np.ndarray, AcousticFrames], np.ndarray]


class Generator(ABC):
    """A trained Net2. Any number of streams may share it."""

    is_f0_conditioned: ClassVar[bool]
    default_griffin_lim_iterations: ClassVar[int]

    def __init__(self, net2: StoredNetwork[VoiceMetadata], net1: StoredNetwork[Net1Metadata], use_int8: bool) -> None:
        self.metadata = net2.metadata
        self.shape = net2.settings.net2
        self.grid = get_net2_grid(self.shape, net1)
        self.f0_range = F0Range(math.log2(self.metadata.mean_f0_hz), self.metadata.f0_std_semitones)
        definition = define_net2(self.shape, net1)
        self.network = OnnxNetwork(definition, self._prepare_weights(definition, net2.arrays), use_int8)

    @staticmethod
    @abstractmethod
    def make_input(content_input: np.ndarray, relative_log2_f0: np.ndarray) -> np.ndarray:
        """Return Net2's float32 input. See `make_net2_input`."""

    @staticmethod
    @abstractmethod
    def make_constant_output(log_magnitude: np.ndarray) -> np.ndarray:
        """Return one frame of Net2's output, (outputs,), that approximates the spectrum `log_magnitude`, (bins,)."""

    @abstractmethod
    def create_synthesizer(self) -> SpectrogramSynthesizer:
        """Return a new stateful converter of Net2's output to a spectrogram."""

    def _prepare_weights(self, definition: Network, arrays: Arrays) -> Arrays:
        return arrays


class SourceFilterGenerator(Generator):
    """Predicts filters for a harmonic and a noise excitation, and therefore the phase too."""

    is_f0_conditioned = True
    default_griffin_lim_iterations = 0

    @staticmethod
    def make_input(content_input: np.ndarray, relative_log2_f0: np.ndarray) -> np.ndarray:
        f0_input = np.minimum(np.maximum(F0_INPUT_SCALE * relative_log2_f0, -F0_INPUT_LIMIT), F0_INPUT_LIMIT)
        return np.concatenate([content_input, f0_input[:, None]], axis=1, dtype=np.float32)

    @staticmethod
    def make_constant_output(log_magnitude: np.ndarray) -> np.ndarray:
        return np.concatenate([log_magnitude, log_magnitude - 1, np.zeros_like(log_magnitude)])

    def create_synthesizer(self) -> SpectrogramSynthesizer:
        synthesizer = SourceFilterSynthesizer(self.grid)
        return lambda controls, frames: synthesizer.push(controls, np.exp2(frames.log2_f0), frames.voicing_gain)

    def _prepare_weights(self, definition: Network, arrays: Arrays) -> Arrays:
        """Fold `add_minimum_phase`, which is linear, into the output layer."""
        output_size = definition.output_size * definition.stride
        shapes = {"output/kernel": (1, definition.shape.width, output_size), "output/bias": (output_size,)}
        folded_arrays = dict(arrays)
        for name, shape in shapes.items():
            rows = get_weight(arrays, name, shape).reshape(-1, definition.output_size)
            with SINGLE_THREADED_BLAS, np.errstate(all="ignore"):  # OnnxNetwork refuses non-finite results.
                folded_arrays[name] = np.hstack(add_minimum_phase(rows)).reshape(shape)
        return folded_arrays


class MagnitudeGenerator(Generator):
    """Predicts log magnitudes without F0, so Griffin-Lim must reconstruct the phase."""

    is_f0_conditioned = False
    default_griffin_lim_iterations = 60

    @staticmethod
    def make_input(content_input: np.ndarray, relative_log2_f0: np.ndarray) -> np.ndarray:
        return content_input.astype(np.float32)

    @staticmethod
    def make_constant_output(log_magnitude: np.ndarray) -> np.ndarray:
        return log_magnitude

    def create_synthesizer(self) -> SpectrogramSynthesizer:
        synthesizer = RandomPhaseSynthesizer()
        return lambda log_magnitude, frames: synthesizer.push(log_magnitude)


GENERATOR_TYPES: dict[str, type[Generator]] = {"source_filter": SourceFilterGenerator, "magnitude": MagnitudeGenerator}


class GeneratorStream:
    """Runs a `Generator` on frames that arrive in blocks."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self._network = NetworkStream(generator.network)
        self._synthesize = generator.create_synthesizer()

    def push(self, frames: AcousticFrames) -> np.ndarray:
        """Return the frames of the complex spectrogram that are now final, (frames, bins)."""
        content_input = self._generator.metadata.embedding_gain * frames.content
        relative_log2_f0 = frames.log2_f0 - self._generator.f0_range.mean_log2_f0
        (outputs,) = self._network.push(self._generator.make_input(content_input, relative_log2_f0))
        return self._synthesize(outputs, frames)


def create_generator(
    net2: StoredNetwork[VoiceMetadata], net1: StoredNetwork[Net1Metadata], use_int8: bool = False
) -> Generator:
    return GENERATOR_TYPES[net2.settings.net2.synthesis](net2, net1, use_int8)


def select_content_input(shape: Net2Shape, content: Content) -> np.ndarray:
    """Return the embedding or the PPG, as `shape.input` specifies: (frames, values)."""
    return content.embedding if shape.input == "code" else content.posteriors


def make_net2_input(shape: Net2Shape, content_input: np.ndarray, relative_log2_f0: np.ndarray) -> np.ndarray:
    """Assemble the input of a Net2 of `shape`.

    Args:
        content_input: (frames, values), from `select_content_input`.
        relative_log2_f0: (frames,), in octaves above the voice's mean F0.
    Returns:
        Float32 (frames, values), with one more column if the Net2 is conditioned on F0.
    """
    return GENERATOR_TYPES[shape.synthesis].make_input(content_input, relative_log2_f0)
