"""From what the owner says to what is kept: rules, the judge, and past conversations."""
