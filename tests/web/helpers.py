"""A server in this process, clients for it, and valid uploads."""

import io
import socket
import threading
from pathlib import Path

import av
import httpx
import numpy as np
from websockets.sync.client import connect

from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.dsp.levels import quantize_to_pcm16
from ppgvc.web.server import bind_socket, create_app, create_server
from tests.support.signals import SAMPLE_RATE

SPEECH_PATH = DEMO_CORPUS_DIRECTORY / "john" / "01.opus"
SPEECH_BYTES = SPEECH_PATH.read_bytes()
REFERENCE_PATHS = [DEMO_CORPUS_DIRECTORY / "cori" / f"0{number}.opus" for number in (1, 2, 3)]
TIMEOUT_SECONDS = 240
VIDEO_FRAME_RATE = 5


class ThreadServer:
    """The application on a loopback port, served by a thread. Its logdir follows the working directory."""

    def __init__(self, token=None, port=0):
        self.app = create_app({}, token)
        server_socket = bind_socket("127.0.0.1", port)
        _, self.port = server_socket.getsockname()
        self.url = f"http://127.0.0.1:{self.port}/"
        self._server = create_server(self.app)
        self._thread = threading.Thread(target=self._server.run, args=([server_socket],), daemon=True)
        self._thread.start()

    def close(self):
        self._server.should_exit = True
        self._thread.join(TIMEOUT_SECONDS)


def create_client(url):
    """Return an HTTP client for the server at `url`, without the token that `url` may contain."""
    return httpx.Client(base_url=url.partition("?")[0], trust_env=False, timeout=TIMEOUT_SECONDS)


def connect_live_socket(client, query, **options):
    return connect(f"ws://{client.base_url.netloc.decode()}/api/live?{query}", proxy=None, **options)


def start_upload(client, method_and_path, content_length):
    """Send only the headers of an upload, and return the open socket."""
    connection = socket.create_connection(("127.0.0.1", client.base_url.port))
    headers = f"Host: localhost\r\nContent-Length: {content_length}"
    connection.sendall(f"{method_and_path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


def get_error_message(response, expected_status=400):
    assert response.status_code == expected_status, response.text
    return response.json()["error"]


def list_voice_names(client):
    """Return the names of the voices that are not shipped."""
    return [voice["name"] for voice in client.get("/api/voices").json()["voices"] if not voice["shipped"]]


def import_voice_copy(client, name):
    """Store a copy of the shipped voice `bdl` as `name`."""
    client.put(f"/api/voices/{name}", content=client.get("/api/voices/bdl").content).raise_for_status()


def upload_recording(client, file_name, content=SPEECH_BYTES, name="mine"):
    return client.put(f"/api/training/{name}/recordings/{file_name}", content=content)


def write_media_file(path, audio, audio_codec, video_codec=None):
    """Encode (samples,) at SAMPLE_RATE, and with `video_codec` black pictures of the same duration. Return `path`."""
    with av.open(str(path), "w") as container:
        audio_stream = container.add_stream(audio_codec, rate=SAMPLE_RATE, layout="mono")
        if video_codec:
            video_stream = container.add_stream(video_codec, rate=VIDEO_FRAME_RATE, width=64, height=48)
            for _ in range(VIDEO_FRAME_RATE * len(audio) // SAMPLE_RATE):
                container.mux(video_stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
            container.mux(video_stream.encode(None))
        frame = av.AudioFrame.from_ndarray(quantize_to_pcm16(audio)[None], "s16", "mono")
        frame.rate = SAMPLE_RATE
        frame.pts = 0
        container.mux([*audio_stream.encode(frame), *audio_stream.encode(None)])
    return Path(path)


def list_stream_types(content):
    with av.open(io.BytesIO(content)) as container:
        return sorted(stream.type for stream in container.streams)
