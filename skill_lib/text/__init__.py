"""Pure functions on language: sentences, terms, dates, Markdown and secrets."""
