import shutil
from pathlib import Path

import pytest

from ppgvc.config.resources import SHIPPED_DIRECTORY
from ppgvc.errors import InputError
from ppgvc.recipe.definition import load_recipe
from ppgvc.recipe.shipping import ShippedFile, ship_files
from ppgvc.storage.archive import get_embedding_space, load_networks
from ppgvc.storage.metadata import NET1, NET2
from ppgvc.storage.registry import load_shipped_network
from tests.support.files import REPOSITORY_DIRECTORY

CARRIED_OVER_FILES = {name: file for name, file in load_recipe().files.items() if file.carried_over}
NET1_FILES = {"net1.npz": ShippedFile(carried_over=load_shipped_network(NET1).digest)}


def create_case(voice_path):
    Path("logdir/mine").mkdir(parents=True)
    shutil.copyfile(voice_path, "logdir/mine/voice.npz")


def test_carried_over_files_equal_the_shipped_ones():
    ship_files(NET1_FILES | CARRIED_OVER_FILES, {}, Path("out"))
    for name in CARRIED_OVER_FILES:
        (written,) = load_networks(Path("out", name))
        (expected,) = load_networks(SHIPPED_DIRECTORY / name)
        assert written.digest == expected.digest
        assert written.metadata == expected.metadata


def test_new_voice_gets_credits_and_description():
    create_case(SHIPPED_DIRECTORY / "voices" / "slt.npz")
    file = ShippedFile(case="mine", credits="Me", description="A test voice")
    ship_files(NET1_FILES | {"voices/mine.npz": file}, {}, Path("out"))
    metadata = load_networks(Path("out/voices/mine.npz"))[NET2].metadata
    assert (metadata.credits, metadata.description) == ("Me", "A test voice")


@pytest.mark.parametrize(
    ("voice_path", "message"),
    [
        (REPOSITORY_DIRECTORY / "tests" / "formats" / "voice-1.npz", "was trained on the Net1"),
        (SHIPPED_DIRECTORY / "base.npz", "has no description"),
    ],
)
def test_nothing_is_written_if_one_voice_is_refused(voice_path, message):
    create_case(voice_path)
    with pytest.raises(InputError, match=message):
        ship_files(NET1_FILES | {"voices/mine.npz": ShippedFile(case="mine")}, {}, Path("out"))
    assert not Path("out").exists()


def test_net1_serves_the_voices_of_the_one_that_it_replaces():
    Path("logdir/mine").mkdir(parents=True)
    shutil.copyfile(REPOSITORY_DIRECTORY / "tests" / "formats" / "voice-1.npz", "logdir/mine/net1.npz")
    net1_file = ShippedFile(case="mine", credits="Me", replaces=get_embedding_space(load_shipped_network(NET1)))
    ship_files(CARRIED_OVER_FILES | {"net1.npz": net1_file}, {}, Path("out"))
    expected = load_networks(Path("out/voices/slt.npz"))[NET2].metadata.embedding_space
    assert load_networks(Path("out/net1.npz"))[NET1].metadata.replaces == expected


def test_carried_over_weights_must_have_the_pinned_digest():
    with pytest.raises(InputError, match="the recipe carries over abc"):
        ship_files({"net1.npz": ShippedFile(carried_over="abc")}, {}, Path("out"))
