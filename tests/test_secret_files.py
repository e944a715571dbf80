import pytest

from bot.secret_files import is_credential, looks_secret

CREDENTIALS = """
    .env app/.ENV .env.local .env.bak prod.env .envrc .npmrc .netrc id_rsa keys/id_ed25519_work
    server.pem tls.key credentials.json gcp-credentials.json secrets.yaml secrets.prod.yaml token
    api_key.txt client_secret_12.json my-service-account.json prod.tfvars terraform.tfstate.backup
    .ssh/config home/.aws/config auth.json
"""
PRIVATE = ".bash_history .idea/workspace.xml app/.notes secrets/database"
ORDINARY = """
    README.md secrets.py token.go credentials.md tokenizer.json id_rsa.pub keyboard.js env/a.py
    .gitignore .github/simmer.yml .eslintrc.json .python-version .prettierignore
"""


@pytest.mark.parametrize("path", CREDENTIALS.split())
def test_a_credential_is_known_by_its_name(path):
    assert is_credential(path)
    assert looks_secret(path)


@pytest.mark.parametrize("path", PRIVATE.split())
def test_other_private_files_look_secret_and_are_no_credentials(path):
    assert looks_secret(path)
    assert not is_credential(path)


@pytest.mark.parametrize("path", ORDINARY.split())
def test_a_project_s_own_files_do_not(path):
    assert not looks_secret(path)
