"""All that knows OpenClaw. host.py fills the protocol that the rest of the library goes by."""
