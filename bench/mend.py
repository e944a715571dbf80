"""What a mend asks of the model. The stand-in is scripted with the fix, and looks nothing up."""

from collections.abc import Iterator

from bench.rig import Rig, Row
from bot.demo.scenario import CONFIG, example

_EXAMPLE = example("function")
_FIX = {"path": "paging.py", "old": "len(items) - 1", "new": "len(items)"}
_CHALLENGE = """\
# Scripted for the stand-in.
import unittest
from paging import pages

class Challenge(unittest.TestCase):
    def test_another_short_page(self):
        self.assertEqual(pages([1, 2, 3, 4], 3), [[1, 2, 3], [4]])
"""


def _module(n: int) -> str:
    return "".join(f"def step_{n}_{k}(value):\n    return value + {k}\n\n\n" for k in range(100))


def mends(rig: Rig) -> Iterator[Row]:
    rig.model.answers |= {
        "submit_candidate": lambda _: {"edits": [_FIX], "key_change": "keep the last item"},
        "submit_verdict": lambda _: {"asi": ""},
        "submit_tests": lambda _: {
            "files": [{"path": "test_challenge.py", "text": _CHALLENGE}],
            "command": "python3 -m unittest -v test_challenge",
            "variations": ["test_another_short_page"],
        },
    }
    project = {path: data.decode() for path, data in (_EXAMPLE.main | _EXAMPLE.proposed).items()}
    del project[CONFIG]
    for count in (50, 5_000):
        others = {f"lib/part_{n // 50}/step_{n}.py": _module(n) for n in range(count - 3)}
        config = {CONFIG: "evaluator: python3 -m unittest -v\n"}
        rig.run(rig.open(project, main=others | config), "/simmer make the tests pass")
        name, exchanges = f"A mend among {count:,} files", rig.model.exchanges
        yield Row(f"{name}: requests", len(exchanges), 3)
        yield Row(f"{name}: sent", sum(one.size for one in exchanges) / 1000, 75, "KB")
