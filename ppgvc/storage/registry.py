"""Resolution of a name to a stored file: in the logdir, or else installed, or else shipped."""

import logging
import zipfile
from pathlib import Path
from typing import Any, Literal

from ppgvc.config.case import Case, is_file_reference
from ppgvc.config.resources import SHIPPED_DIRECTORY
from ppgvc.config.user_directory import get_user_data_directory
from ppgvc.errors import InputError
from ppgvc.storage.archive import NetworkSet, StoredNetwork, load_networks
from ppgvc.storage.metadata import ADAPTOR, F0_TRACKER, NET1, NET2, TEXT_ENCODER, Metadata, NetworkKind, VoiceMetadata

log = logging.getLogger(__name__)

SHARED_KINDS: tuple[NetworkKind[Any], ...] = (NET1, F0_TRACKER)  # stored once for all shipped voices
BASE_NAME = "base"
VOICE_SUFFIX = ".npz"

type VoiceSource = Literal["logdir", "installed", "shipped"]


def get_network_path(case: Case, kind: NetworkKind[Any]) -> Path:
    """Return the path of the case's finished network of `kind`, whether or not it exists."""
    return case.voice_path or case.directory / kind.file_name


def list_shipped_voices() -> dict[str, Path]:
    """Return the shipped voices' files by name."""
    return _list_voice_files(SHIPPED_DIRECTORY / "voices")


def get_installed_voice_path(name: str) -> Path:
    """Return the path of the installed voice `name`, whether or not it exists."""
    return _get_installation_directory() / f"{name}{VOICE_SUFFIX}"


def list_installed_voices() -> dict[str, Path]:
    """Return the files of the voices in the user's data directory by name."""
    return _list_voice_files(_get_installation_directory())


def find_voice_sources(case: Case) -> dict[VoiceSource, Path]:
    """Return the file of each voice that has the case's name. The first one hides the others."""
    candidates: dict[VoiceSource, Path | None] = {
        "logdir": case.directory / NET2.file_name,
        "installed": get_installed_voice_path(case.name),
        "shipped": list_shipped_voices().get(case.name),
    }
    return {source: path for source, path in candidates.items() if path and path.exists()}


def load_shipped_network[M: Metadata](kind: NetworkKind[M]) -> StoredNetwork[M]:
    return load_networks(SHIPPED_DIRECTORY / kind.file_name, kind)[kind]


def load_shipped_base() -> StoredNetwork[VoiceMetadata]:
    """Load the multi-speaker Net2 that new voices start from."""
    return load_networks(SHIPPED_DIRECTORY / f"{BASE_NAME}.npz", NET2)[NET2]


def load_trained_or_shipped_network[M: Metadata](case: Case, kind: NetworkKind[M]) -> StoredNetwork[M]:
    """Load the case's own network of `kind` if it has trained one, and otherwise the shipped one."""
    path = get_network_path(case, kind)
    if case.voice_path or path.exists():
        return load_networks(path, kind)[kind]
    if kind == NET1:
        log.info("Case '%s' has no Net1 of its own: using the shipped one.", case.name)
    return load_shipped_network(kind)


def find_voice_path(case: Case) -> Path:
    """Return the file of the case's voice.

    Raises:
        InputError: Neither the user nor the package has a voice of that name.
    """
    if case.voice_path:
        return case.voice_path
    if sources := find_voice_sources(case):
        return next(iter(sources.values()))
    if Path(case.name).is_file():
        raise InputError(f"there is no voice '{case.name}'; for the file of that name, write ./{case.name}")
    names = ", ".join(list_installed_voices() | list_shipped_voices())
    raise InputError(
        f"there is no voice '{case.name}': {get_network_path(case, NET2)} does not exist. "
        f"Make it with 'ppgvc clone' or 'ppgvc train2', or name one of these first: {names}"
    )


def load_voice_networks(case: Case) -> NetworkSet:
    """Load the Net2 of the case's voice, with the Net1 and the F0 tracker that it was trained on.

    A Whisper adaptor and a text encoder that the case has trained join them.
    """
    path = find_voice_path(case)
    if case.voice_path and path.exists() and path.suffix.lower() != VOICE_SUFFIX and not zipfile.is_zipfile(path):
        raise InputError(
            f"{path}: not a voice file. The voice comes before the other arguments, as in 'ppgvc convert slt in.wav'"
        )
    if path in list_shipped_voices().values():
        networks = NetworkSet(*load_networks(path, NET2), *map(load_shipped_network, SHARED_KINDS))
    else:
        networks = load_networks(path, NET2, *SHARED_KINDS)
    if case.voice_path:
        return networks
    for kind in (ADAPTOR, TEXT_ENCODER):
        if (own_path := get_network_path(case, kind)).exists():
            networks = NetworkSet(*networks, load_networks(own_path, kind)[kind])
    return networks


def load_named_network[M: Metadata](case: Case, name: str, kind: NetworkKind[M]) -> StoredNetwork[M]:
    """Load the network of `kind` from the file `name`, or from the case `name` in the logdir of `case`.

    There is no fallback to a shipped network, so that a mistyped name is an error.
    """
    if is_file_reference(name):
        return load_networks(Path(name).expanduser(), kind)[kind]
    named_case = Case(name, case.settings)
    path = get_network_path(named_case, kind)
    if path.exists():
        return load_networks(path, kind)[kind]
    if find_voice_sources(named_case) and (network := load_voice_networks(named_case).get(kind)):
        return network
    if name == BASE_NAME:
        file_name = f"{BASE_NAME}.npz" if kind == NET2 else kind.file_name
        return load_networks(SHIPPED_DIRECTORY / file_name, kind)[kind]
    raise InputError(f"case '{name}' has no {kind.title}: {path} does not exist")


def _get_installation_directory() -> Path:
    return get_user_data_directory() / "voices"


def _list_voice_files(directory: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(directory.glob(f"*{VOICE_SUFFIX}"))}
