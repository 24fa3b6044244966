"""Masks secrets. Commit hashes, UUIDs and order numbers have no secret's prefix or label, so they stay."""

import re

from skill_lib.text import lexicon

MASK = "[REDACTED]"

_ISSUED_KEY = r"""(?ax)(?<![A-Za-z0-9])(?P<secret>
    (?:sk|pk|rk)[-_](?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}
  | (?:gh[pousr]|github_pat|hf|npm|gsk|r8|dop_v1|shp(?:at|ss|ca)|whsec|ntn|lin_api|sbp)_
        (?=\w{0,80}[0-9A-Z])\w{20,}
  | (?:glpat|xox[abeprs]|xapp|xai|pplx|tvly|nvapi|pypi)-(?=[\w-]{0,80}[0-9A-Z])[\w-]{18,}
  | (?:AKIA|ASIA)[0-9A-Z]{16} | (?:LTAI|AKID|AKLT)[0-9A-Za-z]{12,} | AIza[\w-]{30,} | ya29\.[\w.-]{20,}
  | SG\.[\w-]{16,80}\.[\w-]{16,} | (?<![-_])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
  | (?:bot)?[0-9]{8,12}:AA[\w-]{30,}
)"""
_PRIVATE_KEY = r"""(?P<secret>-----BEGIN[ A-Z0-9]{0,30}PRIVATE\ KEY[ A-Z]{0,10}-----
    (?:(?:(?!-----BEGIN).){0,16000}?-----END[ A-Z0-9]{0,50}----- | (?:\s+[A-Za-z0-9+/=]{16,})*))"""
# A search hit is one line, so a line of a key's body comes without its header.
_KEY_BODY = (
    r"(?am)^[\s>]{0,8}(?P<secret>(?=\S*[a-z])(?=\S*[A-Z])(?![0-9a-fA-F]+$)[A-Za-z0-9+/]{60,76}={0,2})$"
)
_URL_PASSWORD = r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,200})@"
_URL_TOKEN = r"""(?:://(?=[\w-]{24,200}@)
  | [?&](?:\w{0,20}(?:token|secret|signature|password)|(?:api_?)?key|sig|pwd)=
  | hooks\.slack\.com/services/ | /bot/v2/hook/ | /api/webhooks/)(?P<secret>[\w%+/=.~-]{8,})"""
_HEADER = r"\b(?:bearer|authorization:\ ?(?:basic|token))\ +(?P<secret>(?=\S{0,80}[0-9=])[\w+/=.~-]{12,})"

_VALUE = r"""(?P<secret>"[^"\n]{1,200}" | '[^'\n]{1,200}' | `[^`\n]{1,200}` | “[^”\n]{1,200}”
  | 「[^」\n]{1,200}」 | [!-~]{0,400}[^\s.,;:)"'`|\x7f-\U0010ffff])"""
_ASSIGNED = r"""["'*`]{0,2}\ {0,3}(?:[:：=]|=>)[*]{0,2}\ {0,3}"""
_WORD_END = r"(?![\w@\#$%*+&^=-]|[!.?]+[^\s!.?\"')])"
_NO_VALUES = (
    "(?:(?<!=)[*_(]{0,2}{not_a_secret}|{names_a_type})" + _WORD_END,  # a word that describes the secret
    r"""["'`]?(?:\$[{(A-Z]|[<…]|\{\{|~?/\w+/|\w+://)""",  # a variable, a placeholder, a path or an address
    r"""["'`]?[.*x]{3,}""" + _WORD_END,
    r"[\[{(]*(?:\s|$)|\(?\[[^\]\n]{1,80}\]\(",  # a structure or a link
    r"""(?:[a-z_]+\.){0,4}[a-z_]+[(\[]["'a-z_)]|(?:self|this|env|config)\.[a-z_]""",  # code that fetches it
    r"(?-i:`?[A-Z_]{1,40}_(?:PASSWORD|TOKEN|SECRET|KEY)\b)|`[\w.]{1,40}\.(?:password|token)`",  # its setting
)
_NOT_A_VALUE = f"(?!{'|'.join(_NO_VALUES)})"
# "Reset the password to regain access" gives none: a plain word has to end its clause.
_ENDS_CLAUSE = r"(?![a-z]+\ (?!{after_a_value})[a-z]+(?![\w:：=]))"
_PASSWORD = "{password_label}(?:" + _ASSIGNED + _ENDS_CLAUSE + "|{secret_is})" + _NOT_A_VALUE + _VALUE
_NEW_PASSWORD = "{new_password}" + _ENDS_CLAUSE + _NOT_A_VALUE + _VALUE
# "pin" is a verb and a part of a chip too, so its value has to look like a code.
_PIN = (
    "(?:{pin_label}(?:" + _ASSIGNED + r"""|{secret_is})|{new_pin})["'`“]?"""
    r"(?P<secret>[0-9]{2,4}(?:\ [0-9]{2,4}){1,2}|(?=[a-z0-9]{0,8}[0-9]{3})[a-z0-9]{4,12})"
    r"(?!\w|[.-]\w)"
)
_CARD_CODE = "{card_code_label}(?:" + _ASSIGNED + r"|{secret_is}|\ )(?P<secret>[0-9]{3,4})(?![0-9])"
_PASSWORD_BELOW = (
    r"(?:{password_label}|{pin_label})(?:{secret_is_below}|[:：])[\ \r]{0,3}\n\s{0,4}"
    + _NOT_A_VALUE
    + r"(?P<secret>(?=\S{0,3}\w)[!-~]{3,200}[^\s:\x7f-\U0010ffff])(?=[\ \r]{0,3}(?:\n|\Z))"
)
_BARE_PASSWORD = "{bare_password_label}(?=[!-~]{0,40}[0-9])(?=[!-~]{6})" + _NOT_A_VALUE + _VALUE
# In a note of another encoding the label may be the part that cannot be read.
_AFTER_GARBLE = r"\ufffd\ufffd[^!-~]{0,8}[:=]?\ ?(?=[!-~]{0,40}[0-9])(?=[!-~]{6})" + _VALUE
_WORDED_PASSWORD = "{worded_password_label}(?P<secret>{worded_password})"
_CARD = r"{card_label}[:：]?\ ?(?P<secret>(?:[0-9][ -]?){14,18}[0-9])(?![0-9])"
# "token" and "secret" are everyday words too, so their value has to look issued.
_LOOKS_ISSUED = r"(?=[!-~]{8})(?=[!-~]{0,80}[a-z])(?=[!-~]{0,80}[0-9]|[a-z]{20})(?![~.]?/|[(\[])"
_LABELLED_KEY = (
    "{key_label}(?:" + _ASSIGNED + r"|{secret_is}|\ (?=[!-~]{12}))" + _NOT_A_VALUE + _LOOKS_ISSUED + _VALUE
)

# Each rule runs, and is compiled, only where the lower-cased text holds one of its cues.
_RULES = (
    (("private key",), "(?axs)" + _PRIVATE_KEY),
    (("://",), "(?ax)" + _URL_PASSWORD),
    (("://",), "(?aix)" + _URL_TOKEN),
    (("bearer", "authorization"), "(?aix)" + _HEADER),
    (lexicon.words("password_cues"), "(?aix)" + _PASSWORD),
    (lexicon.words("password_cues"), "(?aix)" + _NEW_PASSWORD),
    (lexicon.words("password_cues") | lexicon.words("pin_cues"), "(?aix)" + _PASSWORD_BELOW),
    (lexicon.words("pin_cues"), "(?aix)" + _PIN),
    (lexicon.words("card_code_cues"), "(?aix)" + _CARD_CODE),
    (lexicon.words("bare_password_cues"), "(?aix)" + _BARE_PASSWORD),
    (lexicon.words("worded_password_cues"), "(?a)" + _WORDED_PASSWORD),
    (("\ufffd",), "(?ax)" + _AFTER_GARBLE),
    (lexicon.words("card_cues"), "(?aix)" + _CARD),
    (lexicon.words("key_cues"), "(?aix)" + _LABELLED_KEY),
)
_LONG_WORD = lexicon.pattern(r"[!-~]{19}")


def redact(text: str) -> str:
    """`text` with each secret replaced by `MASK`. Masking twice changes nothing more."""
    lowered = text.lower()
    for cues, rule in _RULES:
        if any(map(lowered.__contains__, cues)):
            text = lexicon.pattern(rule).sub(_mask, text)
    if _LONG_WORD.search(text):
        text = lexicon.pattern(_ISSUED_KEY).sub(_mask, text)
        text = lexicon.pattern(_KEY_BODY).sub(_mask, text)
    return text


def _mask(match: re.Match[str]) -> str:
    if match["secret"].startswith(MASK):
        return match[0]
    start, end = (position - match.start() for position in match.span("secret"))
    return match[0][:start] + MASK + match[0][end:]
