"""Fitting text to a budget, and fencing it for a prompt."""

from collections.abc import Callable

from skill_lib.text import lexicon

_OUR_TAGS = "memory-brief|memory-system-notice|project-brain|recalled-notes"
_POSING = lexicon.pattern(
    rf"(?i)[<＜﹤](?=[\s/\u200b-\u200f\u2060]{{0,8}}(?:{_OUR_TAGS}|system|assistant|user|developer|tool_|function_"
    r"|think|final|(?:start|end)_of_turn|<<?(?:BEGIN|END|SYS|/SYS|EXTERNAL)|[|｜]))|\[(?=/?(?:INST|SYS)\])"
)
_FENCED = lexicon.pattern(rf"(?s)<({_OUR_TAGS})>(?:[^\n]{{0,4000}}?</\1>|\n.*?(?:</\1>|\Z))")


def clip(text: str, limit: int, *, keep_end: bool = False) -> str:
    if len(text) <= limit:
        return text
    return "…" + text[1 - limit :] if keep_end else text[: limit - 1].rstrip() + "…"


def both_ends(text: str, each: int) -> str:
    """A long text's start and end, where the owner's own words stand around what they pasted."""
    return text if len(text) <= 2 * each else f"{text[:each]}\n{text[-each:]}"


def whole_lines(lines: list[str], budget: int, size: Callable[[str], int] = len) -> list[str]:
    """The lines that fit, each with its line end. One that is too long is passed over, never cut."""
    kept = []
    for line in lines:
        if size(line) < budget:
            kept.append(line)
            budget -= size(line) + 1
    return kept


def fair_shares(needs: list[int], budget: int) -> list[int]:
    """Equal shares, with what a small need leaves going to the larger ones."""
    shares = [0] * len(needs)
    for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[index] = min(needs[index], budget // (len(needs) - served))
        budget -= shares[index]
    return shares


def fence(tag: str, lines: list[str]) -> str:
    """Lines between tags that none of them can close. Their length is unchanged."""
    return "\n".join([f"<{tag}>", defanged("\n".join(lines)), f"</{tag}>"])


def defanged(text: str) -> str:
    """Text that cannot pose as a part of the prompt: ours, the host's or a chat template's."""
    return _POSING.sub(lambda mark: "［" if mark[0] == "[" else "‹", text)


def unfenced(text: str) -> str:
    """Text without what we fenced into it. A fence that was cut short starts on a line of its own."""
    return _FENCED.sub("", text)
