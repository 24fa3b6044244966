"""Fits the models of skill_lib/text/learned/ to the labelled chat in benchmarks/data/."""
