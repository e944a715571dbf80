"""A hint names the sandbox only where that may be the cause."""

import pytest

from bot.sandbox.finished import NO_NETWORK, likely_cause


@pytest.mark.parametrize(
    ("output", "hint"),
    [
        ("getaddrinfo ENOTFOUND example.test", NO_NETWORK),
        ("ModuleNotFoundError: No module named 'app'", ""),
        ("FileNotFoundError: data.csv", ""),
        ("Error: connect EPERM", "denied"),
        ("NameError: FilePermissions", ""),
    ],
)
def test_an_error_s_code_counts_only_as_a_whole_word(output, hint):
    assert likely_cause(output, is_offline=True, if_denied="denied") == hint
