"""Conversion of a whole recording, where latency does not matter.

It runs the stages of `Stream` on batches of fixed lengths, so the output depends neither on the caller's blocks nor on
the thread count. The running estimates start from what follows them instead of from nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np

from ppgvc.config.schema import Conversion
from ppgvc.errors import InputError
from ppgvc.pipeline.content_encoder import ContentStream, Net1Stream
from ppgvc.pipeline.encoder_selection import open_content_stream, resolve_encoder
from ppgvc.pipeline.frames import SourceFrames
from ppgvc.pipeline.models import VoiceModels
from ppgvc.pipeline.preprocessing import split_to_mono
from ppgvc.pipeline.stream import Stream
from ppgvc.pipeline.validation import InputValidator
from ppgvc.system.blas import SINGLE_THREADED_BLAS

BATCH_SECONDS = 5  # The F0 range is primed on the first batch that holds speech.
MAX_PENDING_BATCHES = 3  # for each thread

HEAP_RESERVE_BYTES = 12 << 20
# NumPy copies rows that are shorter than its buffer before it broadcasts over them. Spectra are longer than this.
UFUNC_BUFFER_SIZE = 256

# Parallel arrays of equal lengths, and whether they end the recording.
type Batch = tuple[Sequence[np.ndarray], bool]


def convert_recording(
    models: VoiceModels,
    blocks: Iterable[np.ndarray],
    rate: int,
    options: Conversion,
    output_rate: int | None = None,
    threads: int = 1,
) -> Iterator[np.ndarray]:
    """Take blocks of (samples,) or (samples, channels), and yield mono blocks of the same total duration.

    With more than one thread, analysis and synthesis each run on their own. `blocks` is read on the caller's.
    """
    if isinstance(blocks, np.ndarray) or not isinstance(blocks, Iterable):
        raise InputError(f"blocks must be a sequence or an iterator of arrays, got {type(blocks).__name__}")
    if not isinstance(threads, int) or threads < 1:
        raise InputError(f"threads must be a positive whole number, got {threads!r:.60}")
    encoder = resolve_encoder(models, options.encoder, is_live=False)
    if encoder == "net1":
        content_stream: ContentStream = Net1Stream(models.content_encoder, is_live=False)
    else:
        content_stream = open_content_stream(models, encoder, threads)
    stream = Stream(models, content_stream, rate, options, output_rate, is_live=False)
    return _convert_batches(stream, blocks, BATCH_SECONDS * 1000 // models.generator.grid.hop_ms, threads)


def _convert_batches(
    stream: Stream, blocks: Iterable[np.ndarray], batch_frames: int, threads: int
) -> Iterator[np.ndarray]:
    # glibc keeps twice the largest freed block. Otherwise it returns each batch's arrays to the system, and the page
    # faults of the next batch take a tenth of the time.
    np.empty(HEAP_RESERVE_BYTES, np.uint8)

    @_configure_numpy()
    def analyze(batch: Batch) -> Batch:
        (audio,), is_last = batch
        return stream.analyze(audio, is_last), is_last

    @_configure_numpy()
    def synthesize(batch: Batch) -> np.ndarray:
        arrays, is_last = batch
        return stream.synthesize(SourceFrames(*arrays), is_last)

    with ExitStack() as stack:

        def run_stage[Result](stage: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
            if threads == 1:
                return map(stage, batches)
            executor = ThreadPoolExecutor(1)
            stack.callback(executor.shutdown, cancel_futures=True)
            return executor.map(stage, batches, buffersize=MAX_PENDING_BATCHES)

        audio_batches = regroup_batches(_read_blocks(blocks, stream.input_rate), BATCH_SECONDS * stream.input_rate)
        yield from run_stage(synthesize, regroup_batches(run_stage(analyze, audio_batches), batch_frames))


@contextmanager
def _configure_numpy() -> Iterator[None]:
    with SINGLE_THREADED_BLAS, np.errstate():  # `errstate` also restores the buffer size.
        np.setbufsize(UFUNC_BUFFER_SIZE)
        yield


def _read_blocks(blocks: Iterable[np.ndarray], rate: int) -> Iterator[Batch]:
    """Validate and downmix the caller's blocks."""
    validator = InputValidator(rate)
    for block in blocks:
        for audio, _ in split_to_mono(validator.push(block), BATCH_SECONDS * rate):
            yield [audio], False
    validator.push(np.zeros(0), is_last=True)
    yield [np.zeros(0, np.float32)], True


def regroup_batches(batches: Iterable[Batch], length: int) -> Iterator[Batch]:
    """Yield the same rows in batches of `length`. The last batch has the remainder, which is at most `length`."""
    pending: list[Sequence[np.ndarray]] = []
    pending_length = 0
    for arrays, is_last in batches:
        pending.append(arrays)
        pending_length += len(arrays[0])
        if pending_length <= length and not is_last:
            continue
        remainder = [np.concatenate(parts) for parts in zip(*pending, strict=True)]
        while len(remainder[0]) > length:
            yield [array[:length] for array in remainder], False
            remainder = [array[length:] for array in remainder]
        pending = [remainder]
        pending_length = len(remainder[0])
        if is_last:
            yield remainder, True
