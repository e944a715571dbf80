"""Programs and files that some tests need. In CI, a missing one is a failure."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def require(found, name):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing; see .ci/run")
    return found


def program(*names):
    places = [Path(sys.executable).parent, ROOT / ".tools/bin", os.environ["PATH"]]
    places += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = (shutil.which(name, path=os.pathsep.join(map(str, places))) for name in names)
    return require(next(filter(None, found), None), names[0])
