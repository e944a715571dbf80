"""What to tell someone whose script does not start, whatever its language."""

INSTALL = (
    "Install it in `setup`. With no `setup`, a terminal and the Action use what is installed in "
    "the checkout, such as its `.venv` or `node_modules`."
)
NOT_INSTALLED = f"{{}} is not installed. {INSTALL}"
NO_MANIFEST = "The project's manifest is not in the directory where scripts run. Set `workspace`."
NO_TESTS = "The runner found no tests. Correct the path that it is given, or set `workspace`."
