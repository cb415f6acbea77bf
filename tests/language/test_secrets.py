"""Secrets here are joined from pieces, so that no scanner takes this file for a leak."""

import pytest

from app.distill.keywords import keywords
from app.language.secrets import has_secret, without_secrets

BODY = "Zx9Qw7" * 6
PREFIXES = (
    "sk-ant-api03- sk- sk-proj- ghp_ gho_ github_pat_ glpat- AIza xoxb-12- xapp-1- sk_live_ rk_test_ hf_ npm_ pypi-AgE"
)
KEYS = [
    *(prefix + BODY for prefix in PREFIXES.split()),
    "AKIA" + "ZX9QW7ZX9QW7ZX9Q",
    "SG." + BODY + "." + BODY,
    ".".join(["eyJ" + BODY, "eyJ" + BODY, BODY + "-a_b"]),
    "-----BEGIN RSA " + f"PRIVATE KEY-----\n{BODY}\n{BODY}\n-----END RSA " + "PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:10])
@pytest.mark.parametrize("form", ["Orion uses {}.", "orion ({}) again", 'X_Y="{}"', "鍵は{}です"])
def test_a_key_is_known_by_its_format_and_gives_no_tag(key, form):
    assert without_secrets(form.format(key)) == form.format("[secret]")
    assert keywords(form.format(key)) == keywords(form.format(""))


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("postgres://app:{}@db.example.org:5432/shop", "pelican"),
        ("redis://:{}@cache", "p@ss/w0rd"),
        ("Authorization: Bearer {}", BODY),
        ("curl -H 'authorization: Basic {}'", BODY + "=="),
        ("My password is {}.", "hunter2"),
        ("the wifi password is {}", "sunflower"),
        ("The password for the staging box is {}, keep it safe", "Tr0ub4dor&3"),
        ("I changed my password to {} today", "maple77leaf"),
        ("Password: {}\nUser: ana", "maple!leaf"),
        ("**Password:** {}", "maple77"),
        ("log in with password {} please", "maple77leaf"),
        ("The passphrase is {}. Thanks", "purple horse battery staple"),
        ('{{"password": {}}}', '"two words"'),
        ("my card PIN is {}", "4821"),
        ("export API_KEY={}", "abcdefghijkl"),
        ("DB_PASS={} make run", "maple77"),
        ("aws_secret_access_key = {}", BODY + "/+ab"),
        ("the api key is {}", "3f2b8c1e-9d4a-4b7e-8c21-5a6f0e9d1b34"),
        ("https://example.org/feed?token={}", BODY * 20),
        ("the key is {}", BODY),
        ("{}", "-----BEGIN " + f"PRIVATE KEY-----\n{BODY}"),
    ],
    ids=lambda value: value[:24],
)
def test_a_labelled_secret_is_masked_once(form, secret):
    masked = without_secrets(form.format(secret))
    assert masked == form.format("[secret]")
    assert not has_secret(masked)


@pytest.mark.parametrize(
    "text",
    [
        "The key is under the mat",
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "The cache key is 3f2b8c1e-9d4a-4b7e-8c21-5a6f0e9d1b34",
        "My password is in 1Password, and the wifi password is on the fridge",
        "The password is too short. The password was changed. Password: required",
        "The password manager is Bitwarden",
        "The secret is patience, and the token is valid for 3600s",
        "Set API_KEY=$API_KEY or API_KEY=<your key>, and token = os.environ['TOKEN']",
        "The API key is stored in Vault; max_tokens=20000000",
        "postgres://app:${PASSWORD}@db and http://localhost:8080/@ana",
        "She is the bearer of bad news, and uses Bearer authentication",
        "Use sk-learn-style-estimators with hf_hub_download and npm_config_registry",
        "def login(password: str): pin to 2024",
    ],
)
def test_ordinary_notes_hold_none(text):
    assert not has_secret(text)
