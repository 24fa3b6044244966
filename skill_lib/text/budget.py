"""Fitting text to a budget, and fencing it for a prompt."""

import re
from collections.abc import Callable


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
    return "\n".join([f"<{tag}>", defanged(tag, "\n".join(lines)), f"</{tag}>"])


def defanged(tag: str, text: str) -> str:
    return re.sub(rf"(?i)<(?=[\s/]{{0,8}}(?:{tag}|system|assistant|user|\|))", "‹", text)
