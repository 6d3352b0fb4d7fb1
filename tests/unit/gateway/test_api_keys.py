import pytest

from marketsim.errors import InputError
from marketsim.gateway.api_keys import api_key

from support.servers import KEYS, Act, ModelServer

AMBIENT = {
    "OPENAI_ORG_ID": "org-5ecret",
    "OPENAI_PROJECT_ID": "proj-5ecret",
    "OPENAI_ADMIN_KEY": "sk-admin-5ecret",
    "ANTHROPIC_AUTH_TOKEN": "token-5ecret",
}


@pytest.fixture
def saved(desk, monkeypatch):
    """The key that is read from a .env of this content."""
    monkeypatch.delenv("OPENAI_API_KEY")

    def read(content):
        (desk.workspace.root / ".env").write_bytes(content)
        return api_key(desk.provider("openai"), desk.workspace)

    return read


@pytest.mark.parametrize(
    "content",
    [
        b"OPENAI_API_KEY=sk-a$b",
        b"\xef\xbb\xbfOPENAI_API_KEY=sk-a$b\r\nOTHER=1\r\n",
        b'OPENAI_API_KEY="sk-a$b"\r\n',
        b"export OPENAI_API_KEY='sk-a$b'\n",
        b"# keys\n\n  OPENAI_API_KEY = sk-a$b   # the lab's\n",
        b'OPENAI_API_KEY=" sk-a$b "\n',
        "# clé\nOPENAI_API_KEY=sk-a$b\n".encode(),
    ],
)
def test_dotenv_is_read_as_people_save_it(saved, content):
    assert saved(content) == "sk-a$b"


@pytest.mark.parametrize("line", ["=\u201csk-5ecret\u201d", "=sk-5ecret\u200b", "=Bearer sk-5ecret", '=sk-5ecret"'])
def test_a_damaged_key_is_refused_without_being_shown(saved, line):
    with pytest.raises(InputError, match="another character that no key has") as raised:
        saved(f"OPENAI_API_KEY{line}".encode())
    assert "5ecret" not in str(raised.value)


@pytest.mark.parametrize("content", [b"", b"OPENAI_API_KEY=\n", b"sk-5ecret\n", b"# OPENAI_API_KEY=sk-5ecret"])
def test_a_missing_key_is_named(saved, content):
    with pytest.raises(InputError, match=r"needs OPENAI_API_KEY; set it in the environment or in .*\.env"):
        saved(content)


def test_the_environment_wins_over_dotenv(saved, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-environment\n")
    assert saved(b"OPENAI_API_KEY=sk-file") == "sk-environment"


def test_a_virtual_environment_called_dotenv_holds_no_key(saved, desk):
    (desk.workspace.root / ".env").mkdir()
    with pytest.raises(InputError, match="needs OPENAI_API_KEY"):
        api_key(desk.provider("openai"), desk.workspace)


def test_a_local_server_is_shown_nothing_of_the_users_accounts(desk, server, monkeypatch):
    custom = {"OPENAI_CUSTOM_HEADERS": "Authorization: Bearer 5ecret\nX-Gateway-Key: 5ecret"}
    for name, value in (AMBIENT | custom).items():
        monkeypatch.setenv(name, value)
    desk.ask(desk.requests(1, "local"))
    (listing,), (seen,) = server.listings, server.requests
    assert "5ecret" not in f"{listing} {seen.headers} {seen.body}"


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("openai", {KEYS["OPENAI_API_KEY"], "org-5ecret", "proj-5ecret"}),
        ("anthropic", {KEYS["ANTHROPIC_API_KEY"]}),
        ("local", set()),
    ],
)
def test_only_a_providers_own_key_is_sent_and_only_to_its_base_url(desk, server, monkeypatch, name, sent):
    with ModelServer() as decoy:
        elsewhere = ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "http_proxy", "HTTP_PROXY", "ALL_PROXY")
        for variable, value in (AMBIENT | dict.fromkeys(elsewhere, decoy.url("anthropic"))).items():
            monkeypatch.setenv(variable, value)
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        desk.ask(desk.requests(1, name))
    assert decoy.requests == decoy.listings == []
    assert {value.split()[-1] for value in server.requests[0].headers.values() if "5ecret" in value} == sent


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_key_that_the_server_quotes_back_is_in_no_message_or_file(desk, server, name):
    key = KEYS[f"{name.upper()}_API_KEY"]
    server.script = lambda seen: Act(status=401, error={"message": f"Incorrect key {key} ({key[:8]}****{key[-6:]})"})
    assert "Incorrect key [key] ([key])" in desk.refusal(desk.requests(1, name))
    assert not [path for path in desk.workspace.root.rglob("*.*") if b"5ecret" in path.read_bytes()]


def test_a_local_model_must_have_the_name_that_its_server_reports(desk, server):
    with pytest.raises(InputError, match=r"does not have provider\.model=tinny; did you mean tiny\?"):
        desk.ask(desk.requests(1, "local", model="tinny"))
    assert not server.requests


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_dotenv_in_another_encoding_is_named(saved, encoding):
    with pytest.raises(InputError, match=r"\.env is not UTF-8"):
        saved("# clé\nOPENAI_API_KEY=sk-a\n".encode(encoding))
