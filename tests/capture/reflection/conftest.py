import json
import re

import pytest


@pytest.fixture
def reflect(memory):
    """Reflects with these operations as the reply. An `of` stands for the id of the line with those words."""

    def run(*operations, **options):
        def complete(prompt):
            run.prompts.append(prompt)
            lines = prompt.partition("# Memory")[2].partition("# Chat")[0]
            ids = [
                re.findall(rf"(?m)^(\w+)\?? .*{op['of']}", lines) if "of" in op else [] for op in operations
            ]
            return json.dumps(
                {"ops": [{"ids": own[:1], **op} for op, own in zip(operations, ids, strict=True)]}
            )

        return memory.reflect(complete, **options)

    run.prompts = []
    return run
