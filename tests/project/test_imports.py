import grimp


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("bot", cache_dir=None)
    circles = [
        (module, *chain)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
        if (chain := graph.find_shortest_chain(imported, module))
    ]
    assert circles == []
