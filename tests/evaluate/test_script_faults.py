import pytest

from bot.config.schema import Options
from bot.evaluate.script_faults import why_not_started, why_unseen


@pytest.mark.parametrize(
    ("status", "output", "cause"),
    [
        (1, "/usr/bin/python3: No module named pytest", "no module `pytest`"),
        (1, "ModuleNotFoundError: No module named 'pytest'", "`pytest` is not installed"),
        (1, 'npm error Missing script: "test"', "no script `test`"),
        (127, "> mocha\n\nsh: 1: mocha: not found", "`mocha` is not installed"),
        (127, "/bin/bash: line 1: go: command not found", "`go` is not installed"),
        (2, "make: cc: No such file or directory\nmake: *** [Makefile:2: a] Error 127", "`cc`"),
        (127, "sh: 1: ./run: not found", "`./run` was not found"),
        (126, "sh: 1: ./run: Permission denied", "chmod"),
        (1, "prefix . does not contain main module\nFAIL\t./... [setup failed]", "`workspace`"),
        (5, "\nno tests ran in 0.01s", "found no tests"),
        (2, "make: *** No rule to make target 'test'.  Stop.", "no target `test`"),
        (1, "error: rustup could not choose a version of cargo to run", "rustup default"),
        (1, "npm error code EAI_AGAIN", "`network: setup`"),
        (4, "pytest: error: unrecognized arguments: --cov=a\n  inifile: None", "`--cov`"),
    ],
)
def test_a_script_that_did_not_start_gets_its_cause(status, output, cause):
    assert cause in why_not_started("check", status, output)


@pytest.mark.parametrize(
    ("status", "output"),
    [
        (0, "sh: 1: tput: not found"),
        (1, "sh: 1: tput: not found\nwrong answer"),
        (1, "ModuleNotFoundError: No module named 'sums'"),
        (1, "Error: Cannot find module './sums'"),
        (2, "make: *** No rule to make target 'sums.h', needed by 'test'.  Stop."),
        (1, "a.go:3: undefined: b\nFAIL\tsums [build failed]"),
        (2, "E   ModuleNotFoundError: No module named 'sums'\n1 error in 0.10s"),
        (101, "error: could not compile `sums` (lib) due to 1 previous error"),
        (127, "a.c:1:1: error: expected ';'\nsh: 1: ./a.out: not found"),
        (1, "/usr/bin/python3: No module named sums\n1 failed in 0.01s"),
    ],
)
def test_a_seed_that_is_merely_broken_has_started(status, output):
    assert why_not_started("check", status, output) == ""


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ('pip install ".[tests]"', "installs a copy"),
        ("pip install -r dev.txt && uv pip install .", "installs a copy"),
        ("make", "stale build"),
        ("npm ci && npm run build", "stale build"),
        ("pip install -e .", "never load"),
        (None, "never load"),
    ],
)
def test_an_unseen_target_is_explained_from_the_setup(setup, cause):
    assert cause in why_unseen(Options(setup=setup, evaluator="check"))
