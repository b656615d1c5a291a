"""The last step of a recipe: checking the finished networks, and writing them in the layout of `ppgvc/shipped`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from ppgvc.config.loader import load_case
from ppgvc.config.resources import SHIPPED_DIRECTORY
from ppgvc.errors import InputError
from ppgvc.storage.archive import StoredNetwork, get_embedding_space, load_networks, save_networks
from ppgvc.storage.metadata import NET1, NET2, NETWORK_KINDS, NetworkKind
from ppgvc.storage.registry import BASE_NAME, VOICE_SUFFIX, get_network_path

VOICES_DIRECTORY = PurePosixPath("voices")
KIND_BY_FILE_NAME = {
    BASE_NAME + VOICE_SUFFIX if kind == NET2 else kind.file_name: kind for kind in NETWORK_KINDS.values()
}


@dataclass(frozen=True)
class ShippedFile:
    """The origin of one file. Exactly one of `case` and `carried_over` is set.

    Attributes:
        case: The case that trains the network.
        carried_over: The digest of the weights, if they are taken from the package's own file of the same name.
        credits: Replaces the network's credits.
        description: Replaces a voice's description.
        replaces: For Net1, the digest of the Net1 whose embedding it has learned, and whose networks it then serves.
    """

    case: str = ""
    carried_over: str = ""
    credits: str = ""
    description: str = ""
    replaces: str = ""

    def __post_init__(self) -> None:
        if bool(self.case) == bool(self.carried_over):
            raise InputError("must have either 'case' or 'carried_over'")


def get_file_kind(file_name: str) -> NetworkKind[Any]:
    """Return the kind of network that belongs at the path `file_name`, relative to the shipped directory."""
    if _is_voice_file(file_name):
        return NET2
    if file_name not in KIND_BY_FILE_NAME:
        raise InputError(f"the name must be voices/NAME.npz or one of {', '.join(KIND_BY_FILE_NAME)}")
    return KIND_BY_FILE_NAME[file_name]


def ship_files(files: Mapping[str, ShippedFile], overrides: Mapping[str, Any], output_directory: Path) -> list[Path]:
    """Write `files`, which must include Net1, and return their paths. `overrides` apply to each case.

    Raises:
        InputError: A network is missing, depends on another Net1, or lacks credits or a description. Nothing has then
            been written.
    """
    networks = {name: _load_network(name, file, overrides) for name, file in files.items()}
    expected_digest = get_embedding_space(networks[NET1.file_name])
    for name, network in networks.items():
        digest = getattr(network.metadata, "embedding_space", expected_digest)
        if digest != expected_digest:
            raise InputError(f"{name}: was trained on the Net1 {digest}, but {NET1.file_name} is {expected_digest}")
        if not network.metadata.credits:
            raise InputError(f"{name}: has no credits; set them in the recipe or in the case")
        if _is_voice_file(name) and not network.metadata.description:
            raise InputError(f"{name}: has no description; set it in the recipe or in the case")
    for name, network in networks.items():
        save_networks(output_directory / name, network)
    return [output_directory / name for name in networks]


def _is_voice_file(file_name: str) -> bool:
    path = PurePosixPath(file_name)
    return path.parent == VOICES_DIRECTORY and path.suffix == VOICE_SUFFIX


def _load_network(file_name: str, file: ShippedFile, overrides: Mapping[str, Any]) -> StoredNetwork[Any]:
    kind = get_file_kind(file_name)
    path = get_network_path(load_case(file.case, overrides), kind) if file.case else SHIPPED_DIRECTORY / file_name
    network = load_networks(path, kind)[kind]
    if file.carried_over and network.digest != file.carried_over:
        raise InputError(f"{path}: has the digest {network.digest}, but the recipe carries over {file.carried_over}")
    metadata = replace(network.metadata, credits=file.credits or network.metadata.credits)
    if kind == NET1:
        metadata = replace(metadata, replaces=file.replaces or metadata.replaces)
    if kind == NET2:
        metadata = replace(metadata, description=file.description or metadata.description)
    return replace(network, metadata=metadata)
