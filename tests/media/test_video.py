from fractions import Fraction

import av
import numpy as np
import pytest

from ppgvc import InputError, read_audio
from ppgvc.media.fingerprint import read_fingerprint
from tests.audio.media_files import (
    Track,
    decode_track,
    describe_track,
    find_onset_seconds,
    make_chirp,
    read_packets,
    write_media,
)
from tests.support.signals import compute_rms

RATE = 48_000
CHIRP = make_chirp(1, RATE)


@pytest.mark.parametrize(
    ("suffix", "audio_codec", "video_codec"),
    [
        (".mp4", "aac", "libx264"),
        (".mov", "pcm_s24le", "mpeg4"),
        (".mkv", "ac3", "libx264"),
        (".webm", "libopus", "libvpx"),
        (".ts", "aac", "mpeg2video"),
        (".flv", "aac", "flv"),
    ],
)
def test_sound_stays_in_sync_across_a_late_start_and_a_gap(scaling_voice, tmp_path, suffix, audio_codec, video_codec):
    parts = {0.5: CHIRP} if suffix == ".mov" else {0.5: CHIRP, 2.5: CHIRP[::-1]}
    source = write_media(f"a{suffix}", Track(parts, audio_codec, RATE), video_seconds=4, video_codec=video_codec)
    output = tmp_path / f"b{suffix}"
    scaling_voice.convert_file(source, output)
    pictures = read_packets(output)
    assert [content for _, content in pictures] == [content for _, content in read_packets(source)]
    audio, start_seconds = decode_track(output)
    for expected_seconds, pattern in parts.items():
        onset_seconds = start_seconds + find_onset_seconds(audio[:, 0], pattern, RATE) - pictures[0][0]
        assert onset_seconds == pytest.approx(expected_seconds, abs=0.02)
    assert read_fingerprint(output).source


def test_everything_but_the_selected_track_is_copied(scaling_voice):
    tracks = [Track({0: CHIRP}, "flac", RATE), Track({0: np.outer(CHIRP, [1, 1])}, "flac", RATE, is_default=True)]
    source = write_media("a.mkv", *tracks, video_seconds=2, extras=True)
    scaling_voice.convert_file(source, "b.mkv", track=2)
    for stream_index in (0, 1, 3):
        assert read_packets("b.mkv", stream_index) == read_packets(source, stream_index)
    assert describe_track("b.mkv", 1) == ("flac", RATE, 2)
    np.testing.assert_allclose(decode_track("b.mkv", 1)[0], -0.5 * decode_track(source, 1)[0], atol=1)
    with av.open("b.mkv") as container:
        assert [chapter["metadata"]["title"] for chapter in container.chapters()] == ["Opening"]
        assert container.metadata["title"] == "A film"
        assert container.metadata["COMMENT"].endswith("\nTake 3")
        assert container.streams.best("audio").index == 2


@pytest.mark.filterwarnings("error::FutureWarning")
def test_codec_tag_rotation_and_aspect_ratio_are_kept(scaling_voice):
    source = write_media("plain.mp4", Track({0: CHIRP}, "aac", RATE), video_seconds=1, video_codec="libx264")
    with av.open(str(source)) as original, av.open("a.mp4", "w") as tagged:
        copies = [tagged.add_stream_from_template(stream, opaque=True) for stream in original.streams]
        copies[0].cctx.codec_tag = "avc3"
        copies[0].cctx.sample_aspect_ratio = Fraction(4, 3)
        copies[0].set_display_rotation(90)
        for packet in filter(lambda packet: packet.size, original.demux()):
            packet.stream = copies[packet.stream_index]
            tagged.mux(packet)
    scaling_voice.convert_file("a.mp4", "b.mp4")
    with av.open("b.mp4") as container:
        assert container.streams.video[0].cctx.codec_tag == "avc3"
        assert container.streams.video[0].sample_aspect_ratio == Fraction(4, 3)
        assert next(container.decode(video=0)).rotation == 90


def test_audio_output_is_on_the_timeline_of_the_video(scaling_voice):
    source = write_media("a.mp4", Track({2: CHIRP}, "aac", RATE), video_seconds=4)
    scaling_voice.convert_file(source, "b.wav")
    assert describe_track("b.wav") == ("pcm_s16le", scaling_voice.rate, 1)
    assert find_onset_seconds(read_audio("b.wav", RATE)[0], CHIRP, RATE) == pytest.approx(2, abs=0.002)


def test_real_voice_converts_a_video(voice, clip):
    source = write_media("a.mp4", Track({1: clip[:24_000]}, "aac"), video_seconds=3)
    voice.convert_file(source, "b.mp4")
    audio, rate = read_audio("b.mp4")
    assert compute_rms(audio[: rate - 1000]) < 0.01 * compute_rms(audio[rate:])


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [("b.webm", {}, "cannot be copied into webm"), ("b.mp4", {"track": 2}, "from 1 to 1")],
)
def test_impossible_request_writes_nothing(scaling_voice, tmp_path, output, options, message):
    source = write_media("a.mp4", Track({0: CHIRP}, "aac", RATE), video_seconds=1)
    with pytest.raises(InputError, match=message):
        scaling_voice.convert_file(source, output, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]
