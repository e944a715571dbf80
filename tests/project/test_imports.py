import re
from collections import Counter
from pathlib import Path

import grimp

import bot


def test_no_module_imports_itself_through_others():
    """The contract in pyproject.toml misses a circle through a package's own `__init__.py`."""
    graph = grimp.build_graph("bot", cache_dir=None)
    circles = [
        (module, *chain)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
        if (chain := graph.find_shortest_chain(imported, module))
    ]
    assert circles == []


def test_no_two_public_classes_share_a_name():
    sources = (path.read_text("utf-8") for path in Path(bot.__file__).parent.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class ([A-Z]\w*)", text))
    assert [name for name, count in names.items() if count > 1] == []
