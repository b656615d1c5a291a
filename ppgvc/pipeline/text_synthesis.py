"""Text to speech: the text front end and the text encoder in place of analysis, then the synthesis of conversion."""

from collections.abc import Iterable, Iterator

import numpy as np

from ppgvc.config.schema import Conversion
from ppgvc.networks.text_architecture import TEXT_HOP_MS
from ppgvc.pipeline.f0_mapping import MAX_LOG2_F0, MIN_LOG2_F0, F0GapFiller
from ppgvc.pipeline.frames import AcousticFrames
from ppgvc.pipeline.generator import select_content_input
from ppgvc.pipeline.models import VoiceModels
from ppgvc.pipeline.postprocessing import PostProcessor
from ppgvc.pipeline.synthesis import SynthesisStream
from ppgvc.pipeline.text_encoder import TextEncoder, TextFrames, classify_embedding
from ppgvc.pipeline.text_prosody import compute_durations, compute_gap_frames, compute_question_weights
from ppgvc.text.features import make_tokens
from ppgvc.text.symbols import Utterance

# A prediction is a mean over many realizations, so it is weaker than any of them. These restore the contrast.
EMBEDDING_NORMALIZATION_EXPONENT = 0.5  # 0 keeps the predicted RMS, and 1 gives the unit RMS of Net1's output.
F0_DEVIATION_GAIN = 1.2
QUESTION_PEAK_SEMITONES = 6  # Above the voice's mean F0.
FLUSH_FRAMES = 4  # With Net2's lookahead, enough to complete the last window.


def synthesize_speech(
    models: VoiceModels,
    encoder: TextEncoder,
    utterances: Iterable[Utterance],
    options: Conversion,
    speed: float,
    output_rate: int,
) -> Iterator[np.ndarray]:
    """Yield the speech of at least one utterance as float32 blocks, (samples,). Utterances are read on demand."""
    synthesis = SynthesisStream(models, options.griffin_lim or 0)
    grid = models.generator.grid
    postprocessor = PostProcessor(grid.rate, output_rate)
    gap: AcousticFrames | None = None
    for utterance in utterances:
        if gap:
            yield postprocessor.push(synthesis.push(gap))
        for frames in generate_acoustic_frames(models, encoder, utterance, options, speed):
            yield postprocessor.push(synthesis.push(frames))
        gap = _repeat_last_frame(frames, compute_gap_frames(utterance, speed) * TEXT_HOP_MS // grid.hop_ms)
    silence = _repeat_last_frame(frames, models.generator.network.network.lookahead_frames + FLUSH_FRAMES)
    yield postprocessor.push(synthesis.push(silence, is_last=True), is_last=True)


def generate_acoustic_frames(
    models: VoiceModels, encoder: TextEncoder, utterance: Utterance, options: Conversion, speed: float
) -> Iterator[AcousticFrames]:
    """Yield the frames of one utterance in blocks, with F0 in the voice's range."""
    tokens = make_tokens(utterance.words, [bool(word.boundary) for word in utterance.words])
    encodings, predicted_frames = encoder.encode_tokens(tokens)
    durations = compute_durations(utterance, tokens, predicted_frames, speed)
    question_weights = compute_question_weights(utterance, durations)
    f0_range = models.generator.f0_range
    intonation = 1.0 if options.intonation is None else options.intonation
    repeat_count = TEXT_HOP_MS // models.generator.grid.hop_ms
    # Net2 was trained on F0 that is held through unvoiced frames.
    gap_filler = F0GapFiller(0.0)
    for frames in encoder.decode_frames(encodings, durations):
        question_weight, question_weights = np.split(question_weights, [len(frames.confidence)])
        semitones = (
            F0_DEVIATION_GAIN * f0_range.std_semitones * gap_filler.push(frames.f0_deviations, frames.confidence)
        )
        semitones += question_weight * (QUESTION_PEAK_SEMITONES - semitones)
        log2_f0 = f0_range.mean_log2_f0 + (intonation * semitones + options.pitch) / 12
        yield AcousticFrames(
            content=_make_content_input(models, frames).repeat(repeat_count, axis=0),
            log2_f0=np.clip(log2_f0, MIN_LOG2_F0, MAX_LOG2_F0).repeat(repeat_count),
            voicing_gain=np.ones(len(log2_f0) * repeat_count, np.float32),
        )


def _repeat_last_frame(frames: AcousticFrames, count: int) -> AcousticFrames:
    """Return `count` frames of silence after an utterance, which always ends in a pause."""
    indexes = np.full(count, -1)
    return AcousticFrames(frames.content[indexes], frames.log2_f0[indexes], frames.voicing_gain[indexes])


def _make_content_input(models: VoiceModels, frames: TextFrames) -> np.ndarray:
    rms = np.sqrt(np.mean(frames.embedding**2, axis=1, keepdims=True)) + 1e-6
    embedding = frames.embedding / rms**EMBEDDING_NORMALIZATION_EXPONENT
    return select_content_input(models.generator.shape, classify_embedding(models.content_encoder.stored, embedding))
