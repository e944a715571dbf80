import re
import threading
import time

import pytest

from bot.patterns import PatternTooSlow, check_pattern, matches

ENDLESS = (r"^(a|aa)+\1$", "a" * 80 + "b")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"accuracy: ([\d.]+)", "accuracy: 0.91"),
        (r"(?i)^LOSS (?P<value>\S+)$", "x\nloss 3\ny"),
        (r"(?a)\w+", "été"),
        (r"(?si)a.b", "A\nb"),
        (r'{"score": (\d{1,3})}', '{"score": 12}'),
        (r"time{s} (\d+)", "time 1, time{s} 2"),
        (r"time\{s} (\d+)", "time 1, time{s} 2"),
        ("(?ix) score [ #] \\  (\\d+)  # the number", "SCORE# 12"),
        (r"\w{8}-\w{4}-(\w{4}-){2}\w{12}", "a" * 8 + "-aaaa" * 3 + "-" + "a" * 12),
        ("(?x: a (?-x: b) c ) d#", "a bc d#"),
        (r"(?i)straße", "STRASSE"),
    ],
)
def test_a_pattern_means_what_it_means_to_re(pattern, text):
    expected = [found.span() for found in re.finditer(pattern, text, re.MULTILINE)]
    assert [found.span() for found in matches(pattern, text, 2)] == expected


def test_a_pattern_that_would_never_end_is_named():
    with pytest.raises(PatternTooSlow, match=re.escape(ENDLESS[0])):
        list(matches(*ENDLESS, seconds=0.05))


def test_other_threads_run_during_a_match():
    def match():
        with pytest.raises(PatternTooSlow):
            list(matches(*ENDLESS, seconds=0.4))

    thread, turns = threading.Thread(target=match), 0
    thread.start()
    while thread.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 5


@pytest.mark.parametrize(
    ("pattern", "groups"),
    [(r"loss: ([\d.]+)", 1), (r"(?i)(?:a|b)(?P<n>\d{4})-(x){1,100000}", 2), (r"\p{L}{2000}", 0)],
)
def test_a_usable_pattern_gives_its_number_of_groups(pattern, groups):
    assert check_pattern(pattern) == groups


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("((a{1000}){1000}){1000}", "too large"),
        ("a{1000000000}", "too large"),
        ("(?x) ( (a{1 000}) {1000} ) # a remark\n {1000}", "too large"),
        ("(?=(b|(a{1000})(?#){1000,}?){1000}+)", "too large"),
        ("(?:" * 30 + "a" + ")+" * 30, "too large"),
        ("(" * 5000 + ")" * 5000, "nested too deeply"),
        ("(a|(?R))", "cannot call a group"),
        ("(?V1)a", "`V1`"),
        ("(a", "not a regular expression: missing \\)"),
        ("a)", "not a regular expression: unbalanced"),
        ("a{99999999999999999999}", "too large"),
        ("a{1,99999999999999999999}", "not a regular expression"),
        (r"(a{1000}[)(]\)\([])(][[:alpha:])(](?#(\))){1000}", "too large"),
        ("(a{1000})(?i){1000}", "too large"),
        ("#(?x: (a{1000}) #)\n {1000})", "too large"),
    ],
    ids=lambda value: value[:24],
)
def test_a_pattern_that_cannot_be_compiled_safely_is_refused_with_the_cause(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        check_pattern(pattern)
    with pytest.raises(ValueError, match=cause):
        list(matches(pattern, "", 2))
