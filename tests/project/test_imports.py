import grimp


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
