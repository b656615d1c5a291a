"""Copying of everything but one audio track from a source to an output."""

import io
import logging
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

import av
from av.stream import Discard, Disposition, Stream

from ppgvc.audio.ffmpeg import demux_packets, get_demuxer_name
from ppgvc.audio.formats import Container
from ppgvc.audio.reader import AudioReader
from ppgvc.errors import InputError

logger = logging.getLogger(__name__)
# Both the present and the announced meaning of this attribute keep the aspect ratio of a copied stream.
warnings.filterwarnings("ignore", "VideoStream.sample_aspect_ratio will use", FutureWarning, __name__)

# These tags describe the bytes of the replaced track or its container.
STALE_TAG_PREFIXES = (
    *("encoder", "duration", "bps", "number_of_", "_statistics_", "itunsmpb", "itunnorm", "replaygain_", "r128_"),
    *("major_brand", "minor_version", "compatible_brands"),
)


class Remuxer:
    """Copies the other streams, the chapters and the tags of a source without decoding them.

    Attributes:
        track: The stream that takes the position of the replaced track.
        start_seconds: The timestamp that the first sample of `track` must have.
    """

    def __init__(
        self,
        reader: AudioReader,
        source: av.container.InputContainer,
        output: av.container.OutputContainer,
        container: Container,
        add_track: Callable[[], av.AudioStream],
    ) -> None:
        """Add the streams to `output` in their order. `source` is a second handle on the file of `reader`."""
        self._output = output
        self._copies: dict[int, Stream] = {}
        self._last_dts: dict[int, int] = {}
        is_same_container = get_demuxer_name(source) == container.demuxer
        # Another container starts at 0, because MPEG timestamps start anywhere.
        self.start_seconds = reader.origin_seconds if is_same_container else 0.0
        self._shift_seconds = self.start_seconds - reader.origin_seconds
        for stream in source.streams:
            if stream.index == reader.stream_index:
                self.track = add_track()
                self.track.disposition = stream.disposition
                self.track.metadata.update(_remove_stale_tags(stream.metadata))
            elif _should_copy(stream, container, reader.name):
                self._copies[stream.index] = _add_copy(output, stream, keeps_codec_tag=is_same_container)
            if stream.index not in self._copies:
                stream.discard = Discard.all
        output.metadata.update(_remove_stale_tags(source.metadata))
        output.set_chapters(source.chapters())
        self._packets = self._read_packets(source) if self._copies else iter(())
        self._next_packet = next(self._packets, None)

    def copy_packets(self, end_seconds: float = math.inf) -> None:
        """Copy the packets before `end_seconds`. Calling this as the track advances keeps the muxer's queue short."""
        while (packet := self._next_packet) is not None:
            if packet.dts is not None and packet.dts * float(packet.time_base) > end_seconds:
                return
            packet.stream = self._copies[packet.stream_index]
            self._output.mux_one(packet)
            self._next_packet = next(self._packets, None)

    def _read_packets(self, source: av.container.InputContainer) -> Iterator[av.Packet]:
        min_step = 0 if self._output.format.flags & av.format.Flags.ts_nonstrict.value else 1
        with suppress(av.FFmpegError):  # The reader reports a file that ends early.
            for packet in demux_packets(source):
                if packet.stream_index in self._copies:
                    self._correct_timestamps(packet, min_step)
                    yield packet

    def _correct_timestamps(self, packet: av.Packet, min_step: int) -> None:
        """Apply the shift, and make the decoding timestamps monotonic, since a muxer fails on one that is not."""
        shift_ticks = round(self._shift_seconds / float(packet.time_base))
        if packet.pts is not None:
            packet.pts += shift_ticks
        if packet.dts is None:
            return
        packet.dts += shift_ticks
        if packet.stream_index in self._last_dts:
            packet.dts = max(packet.dts, self._last_dts[packet.stream_index] + min_step)
        self._last_dts[packet.stream_index] = packet.dts
        if packet.pts is not None:
            packet.pts = max(packet.pts, packet.dts)


def _should_copy(stream: Stream, container: Container, source_name: str) -> bool:
    """Return whether to copy `stream`, or raise `InputError` if video, audio or subtitles would be lost."""
    # The muxer rebuilds a QuickTime chapter track, which the demuxer discards, and a timecode track from the tags.
    if stream.type == "data" and (stream.discard == Discard.all or "timecode" in stream.metadata):
        return False
    if _is_supported(stream, container):
        return True
    description = f"{source_name}: stream {stream.index} ({stream.type}, {stream.name or 'unknown codec'})"
    if stream.type in ("video", "audio", "subtitle") and not stream.disposition & Disposition.attached_pic:
        raise InputError(
            f"{description} cannot be copied into {container.muxer}; keep the container, or write an audio format"
        )
    logger.warning("%s cannot be copied into %s, and is left out", description, container.muxer)
    return False


def _is_supported(stream: Stream, container: Container) -> bool:
    """PyAV asks the muxer about a codec. A data stream has none, so a header with it is written to memory."""
    try:
        with av.open(io.BytesIO(), "w", container.muxer) as output:
            _add_copy(output, stream)
            if stream.type == "data":
                output.start_encoding()
    except av.FFmpegError, ValueError:
        return False
    return True


def _add_copy(output: av.container.OutputContainer, stream: Stream, keeps_codec_tag: bool = False) -> Stream:
    copy = output.add_stream_from_template(stream, opaque=True)
    copy.metadata.update(stream.metadata)
    if isinstance(stream, av.VideoStream) and isinstance(copy, av.VideoStream):
        if stream.sample_aspect_ratio and copy.cctx:
            copy.cctx.sample_aspect_ratio = stream.sample_aspect_ratio
        # Apple's software opens HEVC only with the tag "hvc1", and the muxer's default is "hev1".
        if (
            keeps_codec_tag
            and output.format.name in ("mov", "mp4")
            and stream.cctx
            and not stream.disposition & Disposition.attached_pic
        ):
            copy.cctx.codec_tag = stream.cctx.codec_tag
    return copy


def _remove_stale_tags(tags: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in tags.items() if not name.lower().startswith(STALE_TAG_PREFIXES)}
