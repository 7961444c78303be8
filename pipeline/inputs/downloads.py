"""Downloading a graph once, checked against its checksum. A broken download is resumed."""

from __future__ import annotations

import time
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pipeline.errors import PipelineError
from pipeline.hashing import file_sha256

if TYPE_CHECKING:
    from httpx2 import Client

    from pipeline.reporter import Reporter

PRIMEKG_URL = "https://dataverse.harvard.edu/api/access/datafile/6180620"
PRIMEKG_SHA256 = "0a5a010fcd88dcec572a573d98c26c1c244a11567092b6161d3ded611cfb5c69"
FIRST_WAIT = 0.5  # Seconds, doubling.
_FRUITLESS_TRIES = 4
_MEGABYTE = 10**6


def download(url: str, sha256: str, cache_dir: Path, reporter: Reporter) -> Path:
    ending = "".join(PurePosixPath(urlsplit(url).path).suffixes) or ".csv"
    path = cache_dir / "graphs" / f"{sha256}{ending}"
    if path.exists():  # A file gets its name only once it has passed the check.
        return path

    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    with filelock.FileLock(f"{path}.lock"):  # Projects share the cache.
        if not path.exists():
            reporter.say(f"Downloading {url} to {path}")
            _complete(url, part, reporter)
            if (found := file_sha256(part)) != sha256:
                part.unlink()
                raise _failure(url, f"its SHA-256, {found}, does not match {sha256}")
            part.replace(path)
    return path


def _complete(url: str, part: Path, reporter: Reporter) -> None:
    import httpx2

    from pipeline import network

    part.touch()
    most, fruitless = part.stat().st_size, 0
    headers = {"User-Agent": network.user_agent(), "Accept-Encoding": "identity"}
    settings = network.client_settings(url, may_redirect=True)
    with httpx2.Client(headers=headers, timeout=60, **settings) as client:
        while True:
            try:
                return _fetch_rest(client, url, part, reporter)
            except httpx2.HTTPStatusError as error:
                status = error.response.status_code
                cause = f"HTTP {status} {error.response.reason_phrase}"
                if status < 500 and status not in (408, 429):
                    raise _failure(url, cause) from None
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                cause = network.explained(error)
            size = part.stat().st_size
            most, fruitless = max(most, size), 0 if size > most else fruitless + 1
            if fruitless == _FRUITLESS_TRIES:
                raise _failure(url, cause)
            time.sleep(FIRST_WAIT * 2**fruitless)


def _fetch_rest(client: Client, url: str, part: Path, reporter: Reporter) -> None:
    start = part.stat().st_size
    headers = {"Range": f"bytes={start}-"} if start else {}
    with client.stream("GET", url, headers=headers) as response:
        if start and response.status_code == 416:  # There is no more.
            return
        response.raise_for_status()
        start *= response.status_code == 206  # Else the server sends the whole file.
        total = start + int(response.headers.get("Content-Length", 0))
        with part.open("ab" if start else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                reporter.progress("MB downloaded", file.tell() // _MEGABYTE, total // _MEGABYTE)


def _failure(url: str, cause: str) -> PipelineError:
    return PipelineError(
        f"Cannot download the graph from {url}: {cause}\n"
        "Try again, or fetch the file yourself and set graph: {path: FILE}."
    )
