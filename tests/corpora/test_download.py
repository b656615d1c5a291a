import functools
import hashlib
import io
import os
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from ppgvc.config.loader import load_case
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.corpora.download import CORPUS_ARCHIVES
from ppgvc.data_load import load_data

AUDIO_BYTES = (DEMO_CORPUS_DIRECTORY / "john" / "01.opus").read_bytes()
MIRROR_DIRECTORY = Path("mirror")


@pytest.fixture
def mirror_flag(monkeypatch):
    """Serve `MIRROR_DIRECTORY` on a loopback port, and return the --mirror flag with its URL."""
    MIRROR_DIRECTORY.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=MIRROR_DIRECTORY.absolute())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield f"--mirror=http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def publish_archive(mirror_flag, monkeypatch):
    """A function that writes a corpus's archive to the mirror, and by default registers its checksum."""

    def write_archive(corpus_name, *member_names, register_checksum=True):
        archive = CORPUS_ARCHIVES[corpus_name]
        path = MIRROR_DIRECTORY / archive.url.rpartition("/")[2]
        with tarfile.open(path, f"w:{path.suffix[1:]}") as tar:
            for member in map(tarfile.TarInfo, member_names):
                member.size = len(AUDIO_BYTES)
                tar.addfile(member, io.BytesIO(AUDIO_BYTES))
        if register_checksum:
            checksum = hashlib.sha256(path.read_bytes()).hexdigest()
            monkeypatch.setitem(CORPUS_ARCHIVES, corpus_name, archive._replace(checksum=checksum))

    return write_archive


def test_corpora_are_extracted_to_the_default_data_paths(cli, mirror_flag, publish_archive):
    publish_archive("dev-clean", "LibriSpeech/README.TXT", "LibriSpeech/dev-clean/1/2/1-2-3.opus")
    publish_archive("bdl", "cmu_us_bdl_arctic/wav/arctic_a0001.opus")
    assert cli("download", "bdl", "dev-clean", mirror_flag).status == 0
    assert load_data("convert") == [str(Path("datasets/arctic/bdl/wav/arctic_a0001.opus"))]
    assert Path(load_case("base").settings.train1.data, "dev-clean/1/2/1-2-3.opus").read_bytes() == AUDIO_BYTES
    assert os.listdir("datasets/librispeech") == ["dev-clean"]


def test_existing_corpus_is_not_downloaded_again(cli, mirror_flag, publish_archive):
    publish_archive("bdl", "cmu_us_bdl_arctic/wav/arctic_a0001.opus")
    cli("download", "bdl", mirror_flag)
    result = cli("download", "bdl", mirror_flag)
    assert result.status == 0
    assert "already exists" in result.stderr


@pytest.mark.parametrize(
    ("corpus_name", "member_name", "register_checksum", "expected_message"),
    [
        ("slt", "cmu_us_slt_arctic/a.opus", False, "does not match"),
        ("slt", "../../../escaped.opus", True, "outside"),
        ("bdl", "cmu_us_slt_arctic/a.opus", True, "404"),
        ("unknown", "a", True, "choose from"),
    ],
)
def test_failed_download_leaves_no_files(
    cli, mirror_flag, publish_archive, corpus_name, member_name, register_checksum, expected_message
):
    publish_archive("slt", member_name, register_checksum=register_checksum)
    result = cli("download", corpus_name, mirror_flag)
    assert result.status == 1
    assert expected_message in result.stderr
    assert list(Path().rglob("*.opus")) == []
    assert list(Path().glob("datasets/arctic/*")) == []


def test_archive_on_disk_is_extracted_and_kept(cli, publish_archive):
    publish_archive("bdl", "cmu_us_bdl_arctic/wav/arctic_a0001.opus")
    assert cli("download", "bdl", "--from", MIRROR_DIRECTORY).status == 0
    assert Path("datasets/arctic/bdl/wav/arctic_a0001.opus").read_bytes() == AUDIO_BYTES
    assert os.listdir(MIRROR_DIRECTORY) == ["cmu_us_bdl_arctic.tar.bz2"]


def test_archive_on_disk_is_verified(cli, publish_archive):
    publish_archive("bdl", "cmu_us_bdl_arctic/wav/arctic_a0001.opus", register_checksum=False)
    assert "does not match" in cli("download", "bdl", "--from", MIRROR_DIRECTORY).stderr


def test_unknown_name_is_rejected_before_any_download(cli, mirror_flag, publish_archive):
    publish_archive("bdl", "cmu_us_bdl_arctic/wav/arctic_a0001.opus")
    assert cli("download", "bdl", "slp", mirror_flag).status == 1
    assert not Path("datasets").exists()


def test_download_whisper_prints_installed_path(cli, monkeypatch):
    monkeypatch.setattr("ppgvc.networks.whisper_store.install_whisper", lambda directory: directory / "encoder")
    assert cli("download", "whisper", "--from", "weights").stdout == f"{Path('weights/encoder')}\n"
