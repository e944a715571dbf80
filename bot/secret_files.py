"""Which files look as if they hold a secret."""

import os
import re
from pathlib import Path

# These describe a project or its tools. Any other dotfile is taken to be private.
_DOTFILES_OF_A_PROJECT = re.compile(
    r"""
    \.(github|gitignore|gitattributes|gitmodules|gitkeep|keep|editorconfig|coveragerc|flake8
      |pylintrc|shellcheckrc|rspec|nvmrc|swcrc|browserslistrc|clang-format|clang-tidy|tool-versions
      |[a-z]+-version|[a-z]+ignore)
    |\.(babelrc|eslintrc|prettierrc|stylelintrc|mocharc|markdownlint|yamllint|golangci|rubocop|vale
      |ruff|mypy|pytest|rustfmt|clippy)(\.[a-z0-9]+)?
    """,
    re.VERBOSE,
)
_DATA = r"(\.(json|ya?ml|toml|ini|cfg|conf|xml|csv|txt|properties|pickle))?"
_CREDENTIALS = re.compile(
    rf"""
    (\.env([._-].*)?|\.envrc|.*\.env|\.dev\.vars|[._]netrc|\.git-credentials|\.?htpasswd
      |\.(npmrc|yarnrc\.yml|pypirc|pgpass|my\.cnf|s3cfg|boto|dockercfg|vault-token|vault_pass)
      |\.(ssh|aws|azure|gnupg|kube|docker)|kubeconfig{_DATA}|auth\.json|local\.settings\.json
      |id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?
      |.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|gpg|ovpn|tfvars|tfvars\.json|tfstate)
      |(.*[._-])?(credentials?|secrets?|passwords?|token|(api|access|private)[_-]?keys?){_DATA}
      |(secrets?|credentials)[._-].*\.(json|ya?ml|toml)
      |(client[_-]secret|.*service[_-]?account|.*-firebase-adminsdk-).*\.json
    )(\.(bak|backup|old|orig)|~)?
    """,
    re.VERBOSE | re.DOTALL,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]{0,30}PRIVATE KEY")
# A name such as `DB_PASSWORD` with a literal value: in quotes, or else as all of a short line.
_ASSIGNED_SECRET = re.compile(
    rb"""(?mix)
    (?:secret|password|passwd|api_?key|(?:secret|access)_?key|(?:api|auth|access)_?token)
    (?: ["']?\ ?(?:[:=,]|=>)\ ?(["'])[^\s"'{$<]{6,200}\1 | (?:=|:\ )[^\s"'{$<(\[,]{6,200}\r?$ )"""
)
_SNIFFED_BYTES = 64_000


def holds_a_secret(file: Path, is_stray: bool) -> bool:
    """By how its text starts. Test data has passwords too, so those count only in a file that
    `is_stray`: untracked, in a project that tracks its files."""
    if file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK):
        return False
    with file.open("rb") as opened:
        start = opened.read(_SNIFFED_BYTES)
    return bool(_PRIVATE_KEY.search(start) or (is_stray and _ASSIGNED_SECRET.search(start)))


def is_credential(path: str) -> bool:
    """Whether `path` is named as a key or a file of credentials, or lies in a dot directory that
    is, such as `.ssh`."""
    *directories, name = path.lower().split("/")
    hidden = (directory for directory in directories if directory.startswith("."))
    return any(map(_CREDENTIALS.fullmatch, (*hidden, name)))


def looks_secret(path: str) -> bool:
    """Whether an untracked file stays on this machine unless it is named: a credential, a dotfile,
    or what lies in a dot directory or in `secrets/`. `path` starts at the project's root."""
    parts = path.lower().split("/")
    dotted = (part for part in parts if part.startswith("."))
    return (
        is_credential(path)
        or not all(map(_DOTFILES_OF_A_PROJECT.fullmatch, dotted))
        or not {"secrets", "credentials"}.isdisjoint(parts[:-1])
    )
