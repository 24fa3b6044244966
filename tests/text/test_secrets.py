import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.secrets import labelled
from skill_lib.text.secrets import MASK, redact

# Put together here, so that no scanner takes this file for a leak.
BODY = "Zk3pQ8vT1xLm9Rb7Wc2Yd5Ne0Hf4Js6A"
PEM_LINE = BODY + BODY[::-1]


@pytest.mark.parametrize(
    ("sentence", "secret"),
    [
        ("the password is\n{}\nthanks", "Plum-4471"),
        ("邮箱密码：\n{}", "plumtree"),
        ("my card number is {}, use it", "4111 1111 1111 1111"),
        ("卡号{}，用它付", "6222021234567890123"),
        *(
            ("the key 是{}，别外传", prefix + BODY)
            for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-")
        ),
        *(
            ("use {} there", prefix + BODY)
            for prefix in ("xoxb-1-", "hf_", "npm_", "AIza", "LTAI", "7201234567:AA")
        ),
        ("id {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("jwt {}", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
        ("Authorization: Bearer {}", BODY),
        ("postgres://app:{}@db.test/main", "p@ss:w0rd"),
        ("redis://:{}@cache.test", "hunter2"),
        ("https://{}@git.test/repo", BODY),
        ("https://api.test/v1?access_token={}&page=2", BODY),
        ("my password is {}.", "hunter2"),
        ("The wifi Password is {}, tell Sam", "sunflower"),
        ("the password for the staging box is now {}", "Tr0ub4dor&3"),
        ("I changed the password to {}", "blue42"),
        ("passphrase: {} (new)", '"correct horse battery"'),
        ("- **Password**: {}", "s3cret!"),
        ("export DB_PASSWORD={}", "s3cret"),
        ('"api_key": {},', f'"{BODY}"'),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG/bPxRfiCY9"),
        ("mysql --password {} -h db", "s3cret99"),
        ("my PIN is {}", "4821"),
        ("密码是{}，别告诉别人", "Abc@12345"),
        ("路由器密码：{}", "88886666"),
        ("密码改成了 {} 记一下", "qwe123!"),
        ("账号 admin 密码 {}", "admin888"),
        ("密码是{}。", "芝麻开门"),
        ("密钥是 {}", BODY),
        ("{}", PEM_LINE),
        (
            "key:\n{}\nthanks",
            f"-----BEGIN RSA PRIVATE KEY-----\n{PEM_LINE}\nAb==\n-----END RSA PRIVATE KEY-----",
        ),
        ("{} and it was cut", f"-----BEGIN OPENSSH PRIVATE KEY----- {PEM_LINE} {PEM_LINE}"),
    ],
)
def test_a_secret_is_masked_and_its_sentence_stays(sentence, secret):
    assert redact(sentence.format(secret)) == sentence.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "request 550e8400-e29b-41d4-a716-446655440000",
        "order 112-4839201-5567213, 订单号 202603041234567890123",
        "the password is in the vault",
        "Her password was wrong, so the password reset page opened",
        "password: $DB_PASSWORD",
        "密码是多少？",
        "密码是什么来着",
        "密码在保险箱里",
        "max_tokens=4096, token: 128000, the secret is patience",
        "token budget and token bucket; the api key is stored in 1Password",
        "task-management-dashboard-v2 and sk-learn-compatible-estimators",
        "ssh://git@git.test:22/repo and http://localhost:8080/a@b",
        "pin the version to 1.2; the spin is 1200 rpm",
        "pwd is /home/lin",
    ],
)
def test_what_is_no_secret_survives(text):
    assert redact(text) == text


def test_a_sentence_that_gives_a_secret_is_told_from_one_that_speaks_of_it():
    assert {text: redact(text) for text in labelled()} == labelled()


PIECES = [
    "password",
    " is ",
    "密码是",
    ":",
    " ",
    "token=",
    BODY,
    "sk-",
    "://",
    "@",
    '"',
    "x1",
    "\n",
    MASK,
    ".",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_masking_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


def test_no_command_stores_a_secret(memory, run, root):
    text = f"deploy with ghp_{BODY} and password is hunter2"
    for command in (["observe"], ["decision", "log"], ["core", "add"], ["handoff", "write"]):
        run(*command, text)
    for command in (
        ["working-memory", "set"],
        ["brain", "set", "blog", "Deploy"],
        ["observe", "-t", "error"],
    ):
        run(*command, text)
    run("brain", "set", "blog", "Password", "hunter2")
    memory.after_turn("x" * 55 + f" ghp_{BODY}", f"{text}\nNext step: check the logs.")
    assert memory.handoffs.tasks()[0].since
    stored = b"".join(path.read_bytes() for path in root.rglob("*") if path.is_file())
    assert b"deploy with [REDACTED]" in stored
    assert b"hunter2" not in stored
    assert BODY[:6].encode() not in stored
