"""Get a model ready in the user's cache folder: download it if need be, then build it."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from skill_lib.search.remote import open_client
from skill_lib.search.semantic import models
from skill_lib.search.semantic.chroma_process import python_command
from skill_lib.search.semantic.models import DEFAULT_MODEL, PIECES, STAND_IN, TOKENIZER, WEIGHTS, Model
from skill_lib.store.errors import NotFound, Unavailable
from skill_lib.store.lock import FileLock
from skill_lib.store.workspace import Progress, Workspace

SETTINGS_FILES = ("config.json", "sentence_bert_config.json", "1_Pooling/config.json")
_PIECES_SHA256 = "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865"
SHA256 = {  # whichever mirror serves them, these are the files that were tested
    (DEFAULT_MODEL, WEIGHTS): "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
    (DEFAULT_MODEL, PIECES): _PIECES_SHA256,
    (STAND_IN, WEIGHTS): "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    (STAND_IN, PIECES): _PIECES_SHA256,
}
REVISIONS = {
    DEFAULT_MODEL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    STAND_IN: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
WAIT_SECONDS = 3600  # for another process that is downloading the same model


def fetch_model(workspace: Workspace, progress: Progress | None = None) -> None:
    """Install the first allowed model that the hub has, unless one is built or an endpoint stands in.

    Progress is in bytes.
    """
    models.require_packages()
    choices = models.candidates(workspace)
    if workspace.config["embedding.url"] or any(model.is_built for model in choices):
        return
    for model in choices[:-1]:
        with suppress(NotFound):
            install(model, workspace.config["mirror"], progress)
            return
    install(choices[-1], workspace.config["mirror"], progress)


def install(model: Model, mirror: str = "", progress: Progress | None = None) -> None:
    home = model.home
    downloaded, draft, lock = (home.with_name(f"{home.name}.{end}") for end in ("download", "draft", "lock"))
    home.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock, wait=WAIT_SECONDS):
        if model.is_built:
            return
        if not model.folder:
            download_model(model.name, downloaded, mirror, progress)
        draft.mkdir(exist_ok=True)
        command = python_command("onnx_builder", model.folder or downloaded, draft)
        built = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        shutil.rmtree(downloaded, ignore_errors=True)  # also after a failure: the files may be the cause
        if built.returncode:
            shutil.rmtree(draft)
            lines = built.stderr.decode("utf-8", "replace").splitlines() or [f"exit code {built.returncode}"]
            raise Unavailable(
                f"Cannot build the model {model.folder or model.name}: {lines[-1]}",
                "Set embedding.model to a sentence-transformers model with model.safetensors, or its folder; "
                "serve any other kind through embedding.url.",
            )
        shutil.rmtree(home, ignore_errors=True)
        draft.replace(home)


def download_model(name: str, folder: Path, mirror: str, progress: Progress | None) -> None:
    try:
        from skill_lib.bootstrap.download import Repository  # 160 ms that a built model does not need
    except ImportError as error:
        raise Unavailable(f"The model cannot be downloaded: {error}.", models.INSTALL_PACKAGES) from error

    repository = Repository(name, REVISIONS.get(name, "main"), mirror, open_client)

    def get(file: str, report: Progress | None = None) -> None:
        repository.download(file, folder, SHA256.get((name, file)), report)

    for file in SETTINGS_FILES:
        get(file)
    try:
        get(PIECES)
    except NotFound:
        get(TOKENIZER)
    get(WEIGHTS, progress)
