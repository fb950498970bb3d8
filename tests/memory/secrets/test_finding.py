"""What is a secret, and what only looks like one."""

import json
import string

import pytest

from memory.secrets.finding import find_secrets
from tests import made_up
from tests.made_up import hex_digits, noise

UUID = "-".join(hex_digits(length) for length in (8, 4, 4, 4, 12))
KEYS = [
    made_up.github_token(),
    "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "sk" + "-proj-" + noise(48),
    "sk" + "_live_" + noise(24),
    "sk" + r"\_live\_" + noise(24),
    "hs" + "w_" + noise(43),
    "np" + "m_" + noise(36),  # from here on, only the catalogue knows them
    "dop" + "_v1_" + hex_digits(64),
    "S" + f"G.{noise(22)}.{noise(43)}",
    "https://hooks.slack" + f".com/services/T{noise(8, 'ABC123')}/B{noise(10, 'DEF456')}/{noise(24)}",
]
PASSWORD_PLACES = [
    "my password is {}",
    "Raj's password is {}, and his email is raj@acme.example.",
    "pw: {}",
    "pwd {} btw",
    "the password for the staging db is {} but don't share it",
    "Wifi password (guest): {}",
    "I changed my password to {} yesterday",
    "the password has been reset to {}.",
    "ok the new password's {}",
    "Password is now: {}",
    "user: raj pass: {}",
    "login: admin / {}",
    "creds are raj:{}",
    "use {} as the password",
    "{} is the wifi password.",
    "**Password:** {}",
    "Password:\n{}\nThanks",
    "Password: `{}`",
    "DB_PASSWORD={}",
    'db = connect(user="app", password="{}")',
    "mysql --password {} shop",
    "Server=db;Password={};Database=shop",
    "postgres://app:{}@db.acme.example/shop",
    "Ana: what's the wifi password?\nBo: {}\nAna: thanks",
    "[2024-09-20 16:30] Ana: anyone know the password for jenkins\n[2024-09-20 16:31] Bo: try {}",
    "| Service | Password |\n| --- | --- |\n| Jenkins | {} |",
    "| Field | Value |\n| --- | --- |\n| Admin password | {} |",
    "I set the router password as {}",
    "user jo, pass {}",
    "The admin password, which I keep forgetting, is {}",
    "wifi: OfficeNet / {}",
    "mysql -u root -p{} shop",
    "Jo: password?\nMo: {}",
    "I use {} as my password everywhere",
    "<password>{}</password>",
    "just reset your password, it's {} now",
    "he gave me his password ({}) over the phone",
    "Her Outlook password's been changed to {}",
    "Das Passwort ist {}",
]
HARMLESS = [
    f"Fixed in commit {hex_digits(40)}, see {hex_digits(7)}.",
    f"The request id is {UUID}, and the idempotency key is {UUID}.",
    f"Order number {made_up.card(gap='')} has shipped.",
    f"Tracking: {made_up.card()}",
    "It ran at 1712345678901234, and pi is 3.4532015112830366.",
    "Call +44 20 7946 0958 about invoice 2024-0117.",
    f"The image is sha256:{hex_digits(64)}.",
    "The password is required.",
    "Your password is case-sensitive, and the password is 12 characters long.",
    "The password is stored in 1Password.",
    "The password is weak. The old password was compromised. My password is wrong!",
    "The password for Jira is managed by IT.",
    "Passwords are SHA-256 hashed.",
    "The password policy is NIST800-63B.",
    "Reset your password to continue.",
    "Send the password to raj2@acme.example.",
    "Forgot your password: https://acme.example/reset2",
    "Password: must have 12 characters",
    "password: string",
    "password = request.form['password']",
    "User(password=hashed_password)",
    "API_KEY=<your-api-key> PASSWORD=${DB_PASSWORD} TOKEN=YOUR_TOKEN_HERE",
    '{"password": "Password is too short"}',
    "postgres://user:password@localhost/shop",
    "The token is valid for 3600 seconds. The key is consistency. The secret is butter.",
    '<input type="password" name="password" maxlength="20">',
    "Run it as a normal user and pass `--jobs=4` to make.",
    "The user may pass `timeout=30` to the client.",
    "You can pass `debug=True`, and use argon2x as the password hash.",
    "password VARCHAR(255) NOT NULL",
    "The passphrase is never shown again.",
    "The password is in ticket INC0012345, and the password for web01-prod is with Ana.",
    "login(password=userInputValue, token=getUserAuthToken)",
    "The gate code is 5582.",
    "Reusing a password is madness. The trouble with the password is length.",
    "Ana: where is the password?\nBo: Bitwarden",
    "Forgot your password?\nNewsletter",
    "Log in with Google/Facebook. Dashlane is our password manager.",
    "The password is plaintext in the logs, so read the new password guidelines.",
    "Ana: what's the wifi password?\nBo: dunno\nAna: ok",
    "The password is reset. The password is reset after three failed tries.",
    "We set the password to match after the incident.",
    "Here `credential` is the password for the user.",
    "We pin 2024 releases, and the boarding pass is QF12.",
    "We use scikit-learn, or sk-learn-compatible-estimators.",
]


def found(text):
    return [text[span.start : span.end] for span in find_secrets(text)]


@pytest.mark.parametrize("place", ["Use {}.", "voilà “é” ({})", "**{}**, then deploy", "KEY={}\nDEBUG=1"])
@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_a_providers_key_is_found_by_its_shape(place, key):
    assert found(place.format(key)) == [key]


@pytest.mark.parametrize("place", PASSWORD_PLACES)
@pytest.mark.parametrize("saved", [str, lambda text: text.replace("\n", "\r\n")])
def test_a_password_is_found_however_it_is_told(place, saved):
    assert found(saved(place.format(made_up.password()))) == [made_up.password()]


@pytest.mark.parametrize("place", PASSWORD_PLACES)
def test_it_is_found_inside_a_json_message(place):
    text = json.dumps([{"role": "user", "content": "Hello.\n" + place.format(made_up.password())}])
    assert found(text) == [made_up.password()]


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("The wifi password is {}.", "sunflower"),
        ("my password is {} lol", "letmein"),
        ("password: {}", "correct-horse-battery"),
        ('The passphrase is "{}".', "seven green bottles"),
        ("Ana: what is the password?\nBo: it's {}", "swordfish"),
        ("My bank password is {}", "Fluffy"),
        ("The master passphrase is {}.", "seven green bottles"),
        ("The db password is {}.", "xK9[mP2]vL"),
        ('token = "{}"', noise(900)),
        ("the password is {} not the old one", "kQtCfPQbkTWp"),
        ("My PIN is {}.", "4821"),
        ("the passcode is {}", "739104"),
        ("The Datadog API key is {}.", hex_digits(32)),
        ("Our Heroku api key: {}", UUID),
        ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
        ("here's the key: {}", noise(32)),
        ("curl -H 'Authorization: Bearer {}' localhost", noise(30)),
        ("https://acme.example/feed?token={}&page=2", hex_digits(24)),
        ("Raj paid with {} on Monday.", made_up.card()),
        ("For order 17, charge {}.", made_up.card("51", gap="-")),
        ("amex {}", made_up.card("37", 15, gap="")),
        ("His card number is {}.", made_up.card()[:-4] + "0000"),
        ("exp 04/27, CVV {}", "731"),
        ("the security code is {}", "731"),
        ("Ana: what's the wifi password?\nBo: {}", "sunflower"),
        ("I reset your password, it's now {}", "Greenhouse"),
    ],
    ids=lambda value: value if "{}" in value else "",
)
def test_other_secrets_are_found_by_what_stands_beside_them(place, value):
    assert found(place.format(value)) == [value]


@pytest.mark.parametrize(
    "place",
    [
        "I changed the password to {} this morning",
        "user is deploy, pass is {}",
        "Ana: password?\nBo: {}",
        "Ana: send me the password\nBo: one sec\nBo: {}",
        "{} is the password for the guest network",
        "you can log in with password {}",
        "login: admin / {}",
        "p/w for grafana = {}",
        "Your password is:\n\n{}\n\nPlease change it.",
        "sshpass -p {} ssh pi@home",
        "Server=db;Password={};",
        "SMTP_PASS={}",
        "PGPASSWORD={} psql shop",
        "password changed to {}",
        "the pw might be {} I think",
        "they gave me {} as a temporary password",
        "- user: ci\n- pass: {}",
        "it is jo@acme.example password {}",
        "the wifi code is {}",
        "Ana: do you have the password?\nBo: `{}`",
    ],
)
@pytest.mark.parametrize("value", ["purple" + "walrus", "Kxq" + "mvbtr"])
def test_a_password_of_letters_alone_is_found(place, value):
    assert found(place.format(value)) == [value]


@pytest.mark.parametrize(
    "place",
    [
        "The wifi password is {}.",
        "I changed the Netflix password to {} last night.",
        "We reset the Redis password to {} after the incident.",
        '"{}" is the password for the cottage.',
    ],
)
def test_a_password_that_is_an_ordinary_noun_is_found(place):
    assert found(place.format("sunflower")) == ["sunflower"]


def test_every_cell_of_a_column_of_passwords_is_found_whole():
    told = [made_up.password(), "golden", "two small words", r"a\|b,9x"]
    rows = "".join(f"| shop | {value} |\n" for value in [*told, "n/a"])
    assert found(f"| Site | Password |\n| --- | --- |\n{rows}") == told
    assert found("| Site | Password |\n| --- | --- |\n| shop | Required |\n| bank | not needed |") == []
    assert found("| Username | Password |\n| --- | --- |\n| raj | golden |") == ["golden"]
    assert found(f"| Portal password | {told[0]} |\n| --- | --- |\n| Desk | 14 |") == told[:1]


def test_the_answer_is_found_in_the_next_json_message():
    turns = [("user", "What's the admin password?"), ("assistant", made_up.password())]
    text = json.dumps([{"role": role, "content": content} for role, content in turns], indent=2)
    assert found(text) == [made_up.password()]


def test_a_private_key_is_found_whole_or_cut_short_or_in_a_string():
    key = made_up.private_key()
    assert found(f"Here:\n{key}\nThanks") == [key]
    assert found(key[:160] + "\nThat is all") == [key[:160]]
    assert found("key = " + json.dumps(key)) == [json.dumps(key)[1:-1]]


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_only_looks_like_a_secret_is_left(text):
    assert found(f"{text}\n\nUse {KEYS[0]}") == [KEYS[0]]


def test_a_key_is_found_anywhere_in_a_long_text():
    key = KEYS[-2]
    assert found(f"{'word ' * 6395}{key} {'word ' * 7000}{key}") == [key, key]
