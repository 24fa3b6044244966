"""Get a model ready in the user's cache folder: download it if need be, then build it."""

import shutil
import subprocess
from contextlib import suppress

from skill_lib.search.semantic import models
from skill_lib.search.semantic.chroma_process import python_command
from skill_lib.search.semantic.models import Model
from skill_lib.store.errors import MemorySystemError, NotFound, Unavailable
from skill_lib.store.lock import FileLock
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Progress, Workspace

WAIT_SECONDS = 3600  # for another process that is downloading the same model


def fetch_model(workspace: Workspace, progress: Progress | None = None) -> None:
    """Install the first allowed model that the hub has, unless one is built or an endpoint stands in.

    Progress is in bytes.
    """
    models.require_packages()
    choices = models.candidates(workspace)
    if workspace.config["embedding.url"]:
        return
    if built := next((model for model in choices if model.is_built), None):
        try:
            if not built.is_up_to_date:
                install(built, workspace.config["mirror"], progress)
        except MemorySystemError as error:
            workspace.warn(Phrase("The model's earlier, slower build stays in use. {error}", error=error))
        return
    for model in choices[:-1]:
        with suppress(NotFound):
            install(model, workspace.config["mirror"], progress)
            return
    install(choices[-1], workspace.config["mirror"], progress)


def install(model: Model, mirror: str = "", progress: Progress | None = None) -> None:
    home = model.place()
    downloaded, draft, lock = (home.with_name(f"{home.name}.{end}") for end in ("download", "draft", "lock"))
    home.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock, wait=WAIT_SECONDS):
        if model.is_up_to_date:
            return
        if not model.folder:
            try:
                from skill_lib.search.semantic.download import download_model  # 160 ms, needed only here
            except ImportError as error:
                cause = Phrase("The model cannot be downloaded: {error}.", error=error)
                raise Unavailable(cause, models.INSTALL_PACKAGES) from error
            download_model(model.name, downloaded, mirror, progress)
        draft.mkdir(exist_ok=True)
        command = python_command("onnx_builder", model.folder or downloaded, draft)
        built = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        shutil.rmtree(downloaded, ignore_errors=True)  # also after a failure: the files may be the cause
        if built.returncode:
            shutil.rmtree(draft)
            lines = built.stderr.decode("utf-8", "replace").splitlines() or [
                Phrase("exit code {code}", code=built.returncode)
            ]
            raise Unavailable(
                Phrase(
                    "Cannot build the model {model}: {why}", model=model.folder or model.name, why=lines[-1]
                ),
                "Set embedding.model to a sentence-transformers model with model.safetensors, or its folder; "
                "serve any other kind through embedding.url.",
            )
        shutil.rmtree(home, ignore_errors=True)
        draft.replace(home)
