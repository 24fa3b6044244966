"""A message that is written in English where it arises, and translated where the owner reads it."""


class Phrase(str):
    """Reads as the English, and keeps its parts for `Words.translate`. Joining it to text loses them."""

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> "Phrase":
        phrase = super().__new__(cls, template.format(**values) if values else template)
        phrase.template, phrase.values = template, values
        return phrase

    def __str__(self) -> str:
        return self  # so that `str(ValueError(phrase))` keeps the parts

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self[:],)  # a value may be an exception that cannot be copied

    @classmethod
    def of(cls, text: str) -> "Phrase":
        return text if isinstance(text, cls) else cls(text)
