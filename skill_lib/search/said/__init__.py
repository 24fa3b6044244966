"""Recall from the conversation: what the owner and the assistant said, statement by statement."""
