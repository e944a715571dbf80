"""Reads where a repository's submodules come from, and accepts only its own host."""

import re
from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit

_NAME = r"\w[\w.-]*/\.?\w[\w.-]*"


def submodule_urls(rows: Iterable[str], own_url: str) -> dict[str, str]:
    """By path, from `.gitmodules` as `git config --null` lists it.

    Each address is rebuilt from `own_url`, so the token can go to no other host.
    """
    config = {key: value for key, _, value in (row.partition("\n") for row in rows)}
    urls = {
        path: on_the_same_host(config.get(f"{key.removesuffix('.path')}.url", ""), own_url)
        for key, path in config.items()
        if key.endswith(".path")
    }
    return {path: url for path, url in urls.items() if url}


def on_the_same_host(url: str, own_url: str) -> str | None:
    own = urlsplit(own_url)
    if url.startswith(("./", "../")):
        url = urljoin(f"{own_url}/", url)
    site, host = re.escape(own.netloc), re.escape(own.hostname or "")
    origins = rf"https?://{site}/|git://{host}/|ssh://git@{host}/|git@{host}:"
    found = re.fullmatch(rf"(?:{origins})({_NAME})/?", url, re.ASCII | re.IGNORECASE)
    return found and f"{own.scheme}://{own.netloc}/{found[1].removesuffix('.git')}.git"
