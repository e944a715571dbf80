"""In each text, `«before|after»` marks what changes."""

import re

import pytest

from bot.languages.catalog import only_comments_differ

COMMENTS = [
    ("a.py", "«|# Why.\n\n»x = 1«  # Note: old|»\n"),
    ("a.py", '«|"""New."""\n»def f():\n    """«Old|New»."""\n    return 1\n'),
    ("a.py", "#!/bin/python\n«|# Why.\n»x = f()  # type: ignore\n"),
    ("a.py", "\ufeff# «Old|New».\r\nx = 1\r\n"),
    ("a.js", "«|/**\n * It's new.\n * @param a the first\n */\n»function f(a) { return /a/; }\n"),
    ("a.ts", "const a: number = 1; // «old|new»\n"),
    ("a.go", "//go:build linux\n\npackage a\n\n«|// F is new.\n»func F() {}\n"),
    ("a.rs", "fn f() {\n    // «Old|New».\n}\n"),
    ("a.c", "#include <a.h>\n/* «Old|New». */\nint f(void) { return 1; }« // One.|»\n"),
    ("A.java", "class A {\n«|  /** New. */\n»  int a;\n}\n"),
    ("a.sh", "#!/bin/sh\n# «Old|New».\necho a\n"),
]
MORE_THAN_COMMENTS = [
    ("a.py", "x = «1|2»  # Why.\n"),
    ("a.py", "x = «1|True»\n"),
    ("a.py", 'x = "# «a|b»"\n'),
    ("a.py", 'def f():\n    """>>> f()\n    «1|2»\n    """\n'),
    ("a.py", '"""Usage: «a|b»"""\nparse(__doc__)\n'),
    ("a.py", "x = f()«|  # type: ignore»\n"),
    ("a.py", "x = f()  # Why.«|  # noqa»\n"),
    ("a.py", "x = f()«  # noqa|»\nx = f()«|  # noqa»\n"),
    ("a.py", "«|# Why.\n»#!/bin/python\n"),
    ("a.py", '# /// script\n# dependencies = [\n#   "«a|b»",\n# ]\n# ///\n'),
    ("a.py", "def ( # «a|b»\n"),
    ("a.js", "«|// @ts-ignore\n»f();\n"),
    ("a.js", "«|/* eslint-disable */\n»f();\n"),
    ("a.js", "const a = `\n// «a|b»\n`;\n"),
    ("a.js", "const a = `a« |  »b`;\n"),
    ("a.js", "function f() { return /* a«|\n» */ 1; }\n"),
    ("a.jsx", "const a = <p>\n  // «a|b»\n</p>;\n"),
    ("a.go", "//go:build «linux|darwin»\n\npackage a\n"),
    ("a.go", 'package a\n\n// int f() { return «1|2»; }\nimport "C"\n'),
    ("a_test.go", "package a\n\nfunc Example() {\n\t// Output:\n\t// «1|2»\n}\n"),
    ("a.rs", "/// ```\n/// assert!(«true|false»);\n/// ```\nfn f() {}\n"),
    ("a.rs", "«|#[ignore]\n»fn f() {}\n"),
    ("a.c", "#define A «1|2»\n"),
    ("a.c", '#define A "a // «a|b»"\n'),
    ("a.c", "#if 0 || A\nint «a|b»;\n#endif\n"),
    ("a.c", "// Why.«|\\»\nint a;\n"),
    ("A.java", "class A {\n  // «|\\u000a int a;»\n}\n"),
    ("a.sh", "#!/bin/«sh|bash»\n"),
    ("a.sh", "cat <<END\n# «a|b»\nEND\n"),
    ("a.sh", "echo $a#«| b»\n"),
    ("a.sh", "echo a \\\n«|# Why.\n»  b\n"),
    ("a.sh", "echo a«|\r»\n"),
    ("a.zig", "// «a|b»\n"),
    ("a.md", "# «a|b»\n"),
]


def versions(text):
    return (re.sub(r"(?s)«(.*?)\|(.*?)»", side, text) for side in (r"\1", r"\2"))


@pytest.mark.parametrize(("path", "text"), COMMENTS)
def test_a_change_to_plain_comments_is_recognised(path, text):
    assert only_comments_differ(path, *versions(text))


@pytest.mark.parametrize(("path", "text"), MORE_THAN_COMMENTS)
def test_whatever_a_program_may_read_is_more_than_a_comment(path, text):
    before, after = versions(text)
    assert not only_comments_differ(path, before, after)
    assert not only_comments_differ(path, after, before)
