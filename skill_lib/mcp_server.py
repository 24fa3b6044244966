"""The agent's tools and the brief, for any MCP client, over stdio. Whoever can start it is the owner."""

from itertools import count
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from skill_lib import __version__
from skill_lib.memory import Memory
from skill_lib.store.errors import MemorySystemError, named_os_errors
from skill_lib.tools import Tools

_BRIEF = "mem_brief"
_READ_ONLY, _DESTRUCTIVE = (_BRIEF, "mem_search"), ("mem_forget",)


def serve(memory: Memory) -> None:
    """Until the client closes its end."""
    anyio.run(_Front(memory).serve)


class _Front:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._workspace, self._tools = memory, memory.workspace, Tools(memory)
        # MCP does not say when the owner has spoken, so each call counts as a turn.
        self._turns = count(1)
        self._one_at_a_time = anyio.Lock()

    async def serve(self) -> None:
        server: Server[Any] = Server(
            "memory-system",
            version=__version__,
            instructions=self._workspace.words_or_default.say("tools.instructions"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (requests, answers):
            await server.run(requests, answers, server.create_initialization_options())

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        brief = {
            "name": _BRIEF,
            "label": "Memory brief",
            "description": self._workspace.words_or_default.say("tools.brief"),
            "parameters": {"type": "object", "properties": {}},
        }
        return types.ListToolsResult(tools=list(map(_described, [brief, *self._tools.definitions.values()])))

    async def _call_tool(self, _: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        async with self._one_at_a_time:
            return await anyio.to_thread.run_sync(self._result, call.name, call.arguments)

    def _result(self, name: str, arguments: object) -> types.CallToolResult:
        """A warning goes with the result, since few clients show a server's stderr."""
        workspace, is_error = self._workspace, False
        try:
            with named_os_errors():
                text = (
                    self._memory.wake()
                    if name == _BRIEF
                    else self._tools.call(name, arguments, next(self._turns))
                )
        except MemorySystemError as error:
            text, is_error = workspace.translate(error), True
        if untold := workspace.notices.take():
            text = "\n".join([text, workspace.words_or_default.say("hooks.tell_owner"), *untold])
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)


def _described(tool: dict[str, Any]) -> types.Tool:
    name = tool["name"]
    return types.Tool(
        name=name,
        title=tool["label"],
        description=tool["description"],
        input_schema=tool["parameters"],
        annotations=types.ToolAnnotations(
            read_only_hint=name in _READ_ONLY, destructive_hint=name in _DESTRUCTIVE, open_world_hint=False
        ),
    )
