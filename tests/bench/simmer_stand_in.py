"""A stand-in for `simmer run`: one case through the endpoint that it was given, then a result."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

status, winner = sys.argv[1:]
tested = json.loads(os.environ["SIMMER_ENDPOINTS"])["tested"]
request = {"model": "small", "messages": [{"role": "user", "content": "number 2"}]}
urlopen(f"{tested['url']}/chat/completions", json.dumps(request).encode()).close()

seen = {
    "files": subprocess.check_output(["git", "ls-files"], text=True).split(),
    "config": Path(".github/simmer.yml").read_text(),
    "environment": dict(os.environ),
}
(records := Path("docs/simmer")).mkdir(parents=True)
(records / "seen.json").write_text(json.dumps(seen))
(records / "result.md").write_text(winner)
print(json.dumps({"status": status, "verdict": "unconfirmed"}))
