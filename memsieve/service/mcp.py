"""The MCP server. An assistant gets what it may use, and no tool that shows or releases more."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from memsieve.service.governor import Governor
from memsieve.service.keys import Caller
from memsieve.service.refusals import Refusal, check_shape, invalid, refusal_for, too_large
from memsieve.service.wire import MAX_BODY_BYTES, GovernRequest

Answer = tuple[str, dict[str, Any]]
"""Text for the model, and the whole result for its host."""


class _Tool(NamedTuple):
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Answer]
    read_only: bool = True

    def listed(self, name: str) -> types.Tool:
        hints = types.ToolAnnotations(
            read_only_hint=self.read_only, destructive_hint=False, open_world_hint=False
        )
        schema = self.arguments.model_json_schema()
        return types.Tool(
            name=name, description=self.description, input_schema=schema, annotations=hints
        )

    def call(self, arguments: dict[str, Any]) -> Answer:
        check_shape(arguments)
        if len(to_json(arguments)) > MAX_BODY_BYTES:
            raise too_large()
        try:
            request = self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise invalid(error.errors()) from None
        return self.run(request)


def create_server(governor: Governor, caller: Caller) -> Server[Any]:
    # The SDK's low-level server, because the other one quotes invalid arguments in its errors.
    def govern_memory(request: GovernRequest) -> Answer:
        governed = governor.govern(request, caller)
        return governed["agent_context"]["prompt_text"], governed

    tools = {
        "govern_memory": _Tool(
            "Decide which memories from another store may be used. Act only on USE_NOW.",
            GovernRequest,
            govern_memory,
        ),
    }

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listed(name) for name, tool in tools.items()])

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if params.name not in tools:
                raise Refusal(404, "unknown_tool", f"the tools are {', '.join(tools)}")
            call = tools[params.name].call
            text, result = await anyio.to_thread.run_sync(call, params.arguments or {})
            ok = True
        except Exception as error:
            refusal = refusal_for(error)
            text, result, ok = str(refusal), refusal.body, False
        return types.CallToolResult(
            content=[types.TextContent(text=text)],
            structured_content={"ok": ok, **result},
            is_error=not ok,
        )

    return Server(
        "memsieve", version=version("memsieve"), on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve_stdio(server: Server[Any]) -> None:
    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)
