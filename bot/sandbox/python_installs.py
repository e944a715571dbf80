"""Finds where Python has the project installed, so that imports can be led to the candidate."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot import limits

_LAYOUTS = (".", "src", "lib", "python")
_FINDER_ENTRY = re.compile(r"""['"][\w.]+['"]\s*[:,]\s*['"](/[^'"]+)['"]""")
_NOT_SOURCE = re.compile(r"\.\./|[^/]+\.dist-info/|.*\.pyc$")


def import_roots(sites: Iterable[Path], origin: Path, copy: Path) -> list[Path]:
    """The directories of `copy` that stand for what was installed from `origin`."""
    roots: list[Path] = []
    for site in sites:
        for source in _editable_sources(site):
            if source.is_relative_to(origin):
                roots.append(copy / source.relative_to(origin))
        for record in site.glob("*.dist-info/direct_url.json"):
            if (source := _local_source(record)).is_relative_to(origin):
                roots += _layout_of(record.with_name("RECORD"), copy / source.relative_to(origin))
    return [root for root in dict.fromkeys(roots) if root.is_dir()]


def _editable_sources(site: Path) -> Iterator[Path]:
    for listing in site.glob("*.pth"):
        lines = _text(listing).splitlines()
        yield from (Path(line.strip()).resolve() for line in lines if line.startswith("/"))
    for finder in site.glob("_*editable*.py"):  # maps each package's name to its directory
        packages = _FINDER_ENTRY.finditer(_text(finder).partition("\nNAMESPACES")[0])
        yield from (Path(package[1]).resolve().parent for package in packages)


def _local_source(record: Path) -> Path:
    """A relative path, which lies under no origin, if it did not come from this machine."""
    try:
        url = urlsplit(json.loads(_text(record))["url"])
        return Path(unquote(url.path)).resolve() if url.scheme == "file" else Path()
    except (ValueError, LookupError, TypeError, AttributeError):
        return Path()


def _layout_of(record: Path, project: Path) -> list[Path]:
    """Nothing if the install has files that the source lacks, such as a compiled extension."""
    rows = csv.reader(_text(record).splitlines())
    names = [row[0] for row in rows if row and not _NOT_SOURCE.match(row[0])]
    roots = (project / layout for layout in _LAYOUTS)
    return [root for root in roots if names and all((root / n).exists() for n in names)][:1]


def _text(path: Path) -> str:
    is_small = path.is_file() and path.stat().st_size <= limits.TARGET_BYTES
    return path.read_text("utf-8", errors="replace").replace("\0", "") if is_small else ""
