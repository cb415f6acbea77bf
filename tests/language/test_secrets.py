"""Secrets here are joined from pieces, so that no scanner takes this file for a leak."""

import random
import re
import string
import uuid
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.language.keywords import keywords
from app.language.secrets import has_secret, without_secrets

LINES = Path(__file__).with_name("secrets.txt").read_text("utf-8").splitlines()
EXAMPLES = [line.replace("\\n", "\n").replace("¦", "") for line in LINES if line and not line.startswith("# ")]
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


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[:40])
def test_each_secret_is_masked_and_all_else_stays(example):
    masked = without_secrets(re.sub("[«»]", "", example))
    assert masked == re.sub("«[^»]*»", "[secret]", example)
    assert not has_secret(masked)


@pytest.mark.parametrize(
    ("form", "secret"),
    [("https://example.org/feed?token={} ok", BODY * 20), ("{}", "-----BEGIN " + f"PRIVATE KEY-----\n{BODY}")],
    ids=["long", "cut short"],
)
def test_a_secret_is_masked_to_its_end(form, secret):
    assert without_secrets(form.format(secret)) == form.format("[secret]")


def test_random_values_are_masked_and_hashes_and_uuids_stay():
    chance = random.Random(1)
    values = ["".join(chance.choices(string.ascii_letters + string.digits, k=32)) for _ in range(200)]
    assert sum(has_secret(f"zorblat: {value}") for value in values) >= 195
    for _ in range(200):
        assert not has_secret(f"see {chance.randbytes(20).hex()} and {uuid.UUID(bytes=chance.randbytes(16))}")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(EXAMPLES) | st.text(max_size=8), max_size=4), st.sampled_from(["\n", " ", ""]))
def test_masking_twice_changes_nothing(examples, separator):
    masked = without_secrets(re.sub("[«»]", "", separator.join(examples)))
    assert without_secrets(masked) == masked


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(EXAMPLES), max_size=4))
def test_other_paragraphs_hide_no_secret(examples):
    text = "İ → 鍵.\n\n" + "\n\n".join(examples)
    masked = without_secrets(re.sub("[«»]", "", text))
    assert masked.count("[secret]") >= text.count("«")
