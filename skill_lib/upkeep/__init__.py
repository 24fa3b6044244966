"""Keeping memory small, true and safe: checkpoint, slim, archive, correct, forget, backup and health."""
