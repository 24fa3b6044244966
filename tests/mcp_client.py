"""The MCP SDK's client, for tests that are not asynchronous."""

import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


@contextmanager
def connected(command, *arguments, mode="auto", **variables):
    """Yields `call(tool, **arguments)`, which returns the result's text. No `openclaw` is on the PATH."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    server = StdioServerParameters(
        command=str(command), args=list(map(str, arguments)), env=inherited | {"PATH": ""} | variables
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode)) as client,
    ):

        def call(tool, /, fails=False, **given):
            result = portal.call(client.call_tool, tool, given)
            assert bool(result.is_error) == fails, result
            return result.content[0].text

        call.tools = lambda: portal.call(client.list_tools).tools
        yield call
