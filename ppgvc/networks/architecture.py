"""The networks, defined once over a few operations that TensorFlow and ONNX Runtime each implement.

Each is a stack of causal, dilated, residual convolutions. Lookahead is implemented as a delay: the output for input
frame `t` is computed at frame `t + lookahead_frames`.
"""

from dataclasses import dataclass, replace
from typing import Protocol

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, AdaptorShape, Net2Shape, Settings, Shape
from ppgvc.dsp.stft import Grid
from ppgvc.storage.archive import StoredNetwork
from ppgvc.storage.metadata import Net1Metadata

DILATIONS = (1, 2, 4, 8)
KERNEL_SIZE = 3
NORM_EPSILON = 1e-5
REFINEMENT_BLOCK_NAME = "refinement"

F0_HOP_MS = 10
F0_INPUT_BIN_COUNT = 256
F0_CLASS_COUNT = 168

WHISPER_LAYERS = (3, 5)  # the blocks of Whisper's encoder whose outputs the adaptor reads, side by side
WHISPER_FEATURE_SIZE = 512 * len(WHISPER_LAYERS)
WHISPER_STEP_MS = 20


class Ops[T](Protocol):
    """The operations of a backend, on tensors of type `T` whose last two axes are (frames, channels)."""

    def conv(self, x: T, name: str, channel_count: int, kernel_size: int = 1, dilation: int = 1, /) -> T:
        """Apply a causal convolution with the weights `{name}/kernel` and `{name}/bias`."""

    def head(self, x: T, name: str, channel_count: int, /) -> T:
        """Apply a linear projection that mixed-precision training keeps in float32."""

    def reshape_frames(self, x: T, channel_count: int, /) -> T:
        """Stack or split consecutive frames, so that each has `channel_count` channels."""

    def rms_norm(self, x: T, /) -> T:
        """Scale each frame to a root mean square of one."""

    def relu(self, x: T, /) -> T:
        """Apply the rectified linear unit."""

    def add(self, x: T, y: T, /) -> T:
        """Add two tensors of the same shape."""

    def delay(self, x: T, frame_count: int, /) -> T:
        """Shift a tensor later in time, with zeros before its first frame."""


@dataclass(frozen=True)
class Network:
    """The architecture of one network, without weights.

    Attributes:
        shape: Width, depth, step and lookahead.
        hop_ms: Interval between input frames, and between output frames.
        input_size: Channels of an input frame.
        output_size: Channels of an output frame.
        class_count: Number of logits of a classifier on the output, or 0 for no classifier.
        refinement_ms: If it is positive, a last block revises each frame from this much of what follows it.
    """

    shape: Shape
    hop_ms: int
    input_size: int
    output_size: int
    class_count: int = 0
    refinement_ms: int = 0

    @property
    def stride(self) -> int:
        """The number of frames that are stacked into one network step."""
        return self.shape.step_ms // self.hop_ms

    @property
    def lookahead_frames(self) -> int:
        """The number of frames by which the output lags the input."""
        return (self.shape.lookahead_ms + self.refinement_ms) // self.hop_ms

    def build[T](self, ops: Ops[T], frames: T) -> list[T]:
        """Apply the network with the operations of one backend.

        Args:
            ops: The backend, which owns the weights.
            frames: (..., frames, input_size), where the number of frames is a multiple of `stride`.

        Returns:
            The output, (..., frames, output_size), delayed by `lookahead_frames`. With a classifier, the output is an
            RMS-normalized embedding, and the logits, (..., frames, class_count), follow it in the list.
        """
        return self.build_output(ops, self.build_trunk(ops, frames))

    def build_trunk[T](self, ops: Ops[T], frames: T) -> T:
        """Apply the first half of `build`, which does not depend on `refinement_ms`."""
        x = ops.reshape_frames(frames, self.input_size * self.stride)
        x = ops.conv(x, "stem", self.shape.width, KERNEL_SIZE)
        for block_index in range(self.shape.blocks):
            dilation = DILATIONS[block_index % len(DILATIONS)]
            x = ops.add(x, self._build_residual(ops, x, f"block{block_index}", dilation))
        return x

    def build_output[T](self, ops: Ops[T], x: T) -> list[T]:
        """Apply the second half of `build` to the result of `build_trunk`."""
        if delay_steps := self.refinement_ms // self.shape.step_ms:
            residual = self._build_residual(ops, x, REFINEMENT_BLOCK_NAME, delay_steps // (KERNEL_SIZE - 1))
            x = ops.add(ops.delay(x, delay_steps), residual)
        x = ops.head(ops.rms_norm(x), "output", self.output_size * self.stride)
        output = ops.reshape_frames(x, self.output_size)
        if not self.class_count:
            return [output]
        embedding = ops.rms_norm(output)
        logits = ops.head(embedding, "classifier", self.class_count)
        return [embedding, logits]

    def _build_residual[T](self, ops: Ops[T], x: T, name: str, dilation: int) -> T:
        hidden_size = self.shape.width * 3 // 2
        hidden = ops.conv(ops.rms_norm(x), f"{name}/mix", hidden_size, KERNEL_SIZE, dilation)
        return ops.conv(ops.relu(hidden), f"{name}/out", self.shape.width)


def define_net1(settings: Settings, phone_count: int, is_live: bool = True) -> Network:
    """Define Net1, which maps MFCCs to a content embedding and to phone logits, whose softmax is the PPG."""
    return Network(
        shape=settings.net1,
        hop_ms=settings.features.hop_ms,
        input_size=settings.features.n_mfcc,
        output_size=settings.net1.code,
        class_count=phone_count,
        refinement_ms=0 if is_live else settings.net1.file_delay_ms,
    )


def define_adaptor(shape: AdaptorShape, net1: StoredNetwork[Net1Metadata]) -> Network:
    """Define the adaptor, which maps Whisper's features to the outputs of `net1`.

    Each of Whisper's steps is split evenly into frames at the hop of `net1`, which the network stacks again.
    """
    definition = define_net1(net1.settings, len(net1.metadata.phones))
    return replace(definition, shape=shape, input_size=WHISPER_FEATURE_SIZE * definition.hop_ms // WHISPER_STEP_MS)


def get_net2_grid(shape: Net2Shape, net1: StoredNetwork[Net1Metadata]) -> Grid:
    """Return the time-frequency grid of Net2's output, which has the hop of `net1`."""
    return Grid(shape.sample_rate or ANALYSIS_SAMPLE_RATE, net1.settings.features.hop_ms)


def define_net2(shape: Net2Shape, net1: StoredNetwork[Net1Metadata]) -> Network:
    """Define Net2, whose input is the embedding or the PPG of `net1`.

    A magnitude Net2 outputs one log magnitude for each frequency bin. A source-filter Net2 also takes F0 as its last
    input channel, and outputs three values for each bin: harmonic log gain, noise log gain and phase offset.
    """
    grid = get_net2_grid(shape, net1)
    content_size = net1.settings.net1.code if shape.input == "code" else len(net1.metadata.phones)
    if shape.synthesis == "magnitude":
        return Network(shape, grid.hop_ms, input_size=content_size, output_size=grid.bins)
    return Network(shape, grid.hop_ms, input_size=content_size + 1, output_size=3 * grid.bins)


def define_f0_tracker(settings: Settings) -> Network:
    """Define the F0 tracker, which maps spectra to one logit for each F0 class and a last one for unvoiced."""
    return Network(settings.tracker, F0_HOP_MS, input_size=F0_INPUT_BIN_COUNT, output_size=F0_CLASS_COUNT + 1)
