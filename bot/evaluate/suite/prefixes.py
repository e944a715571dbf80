"""Takes off the label that a task runner puts before each line of a task's output."""

import re
from collections import defaultdict

_LABELLED = re.compile(
    r"""^(
        [\w@./\#-]++ (?: :[\w.-]++ )*+ :\     # turbo's `app:test: `, and lerna's and nx's `app: `
      | [\w@./-]++ \  [\w.-]++ (?: :[\w.-]++ )*+ :\   # pnpm's `packages/app test: `
      | [\w.-]++ \ ++ \|\                     # Docker Compose's `app-1  | `
      | \[ [\w@./:-]++ \ *+ \]\               # concurrently's and npm-run-all's `[test] `
    )(.*)""",
    re.MULTILINE | re.VERBOSE,
)


def labelled_outputs(text: str) -> list[str]:
    """Each task's own output. Tasks run side by side, so they are put in their labels' order."""
    by_label = defaultdict(list)
    for label, line in _LABELLED.findall(text):
        by_label[label].append(line)
    return ["\n".join(lines) for _, lines in sorted(by_label.items()) if len(lines) > 1]
