"""Download files from a Hugging Face hub, going on from where an earlier try stopped."""

import hashlib
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import constants, hf_hub_url, set_client_factory
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get
from socksio import SOCKSError

from skill_lib.store.errors import NotFound, Unavailable
from skill_lib.store.workspace import Progress

HUBS = {"": "https://huggingface.co", "cn": "https://hf-mirror.com"}
BLOCK_BYTES = 1 << 18
TRY_AGAIN = (
    "Run `openclaw-mem setup` again: the download goes on where it stopped. "
    "In mainland China add `--mirror cn`, or set HF_ENDPOINT."
)


class NotOnHub(Unavailable, NotFound):
    """The hub answered, but does not have the file."""


class Repository:
    """One revision of a model, on the hub that HF_ENDPOINT or else the setting `mirror` names."""

    def __init__(
        self, name: str, revision: str, mirror: str, open_client: Callable[[str], httpx2.Client]
    ) -> None:
        hub = (os.environ.get("HF_ENDPOINT") or HUBS[mirror]).rstrip("/")
        self._url_of = partial(hf_hub_url, name, revision=revision, endpoint=hub)
        set_client_factory(partial(open_client, hub))  # its own client fails on ALL_PROXY=socks://...
        # Write bytes as they arrive. It would gather 10 MB first, and lose them at a break.
        constants.DOWNLOAD_CHUNK_SIZE = None  # type: ignore[assignment]

    def download(
        self,
        file: str,
        folder: Path,
        sha256: str | None,
        progress: Progress | None = None,
    ) -> None:
        target, part = folder / file, folder / f"{file}.part"
        if target.exists():
            return
        url = file
        try:
            url = self._url_of(file)
            part.parent.mkdir(parents=True, exist_ok=True)
            # `hf_hub_download` throws a broken download away, and sends the owner's token and telemetry.
            with part.open("ab") as output:
                bar: Any = partial(_ProgressBar, progress)
                http_get(url, output, resume_size=output.tell(), tqdm_class=bar)
        except HfHubHTTPError as error:
            status = error.response.status_code
            if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                fix = "Check the setting embedding.model, or set HF_ENDPOINT to a hub that has the model."
                raise NotOnHub(f"The hub does not have {url} (HTTP {status}).", fix) from error
            if status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # which says that we have every byte
                raise Unavailable(f"Cannot download {url}: HTTP {status}.", TRY_AGAIN) from error
        except (OSError, ValueError, httpx2.HTTPError, httpx2.InvalidURL, SOCKSError) as error:
            raise Unavailable(f"Cannot download {url}: {error}.", TRY_AGAIN) from error
        if sha256 and _sha256(part) != sha256:
            part.unlink()
            raise Unavailable(f"{url} arrived damaged (its checksum is wrong) and was discarded.", TRY_AGAIN)
        part.replace(target)


class _ProgressBar(AbstractContextManager["_ProgressBar"]):
    """As much of tqdm as `http_get` uses."""

    def __init__(self, progress: Progress | None, *, initial: int, total: int | None, **_: object) -> None:
        self._progress, self._done, self._total = progress, initial, total or 0

    def update(self, count: int) -> None:
        if count < 0:  # `http_get` is starting over, and would do so for ever on a line that keeps breaking
            raise ConnectionError("the connection broke, and this hub sends only whole files")
        self._done += count
        if self._progress:
            self._progress(self._done, max(self._done, self._total))

    def __exit__(self, *_: object) -> None:
        pass


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()
