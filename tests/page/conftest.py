import threading

import pytest

from skill_lib import Memory
from skill_lib.page.server import Server


@pytest.fixture
def server(memory, root, clock):
    """With a memory of its own, as in another process."""
    with Memory(root, clock=clock, on_warning=lambda _: None) as own, Server(own) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.02], daemon=True).start()
        yield serving
        serving.shutdown()


@pytest.fixture
def lived(memory, talk):
    talk("I live in Bristol. Where can I buy a bike?", "Try the shop on Gloucester Road.")
    talk("We moved to Leeds last month, so I live in Leeds now", "Welcome to Leeds.")
    talk("I'm allergic to penicillin")
    talk("Always answer in British English")
    talk("My sister Mia is a vet")
    talk("I have a dentist appointment on Friday at 3pm")
    memory.handoffs.write("Posts are copied", "Move the blog", "Switch the DNS")
