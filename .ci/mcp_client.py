"""Drives the `mcp_server` example with the official Python client. Usage: mcp_client.py BINARY"""

import asyncio
import json
import subprocess
import sys
from typing import Any

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import INVALID_PARAMS, CallToolResult, TextContent


def text_as_json(result: CallToolResult) -> Any:
    [block] = result.content
    assert isinstance(block, TextContent), block
    return json.loads(block.text)


async def check(client: Client) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert list(tools) == ["get_order_status", "get_weather", "refund_order"], tools
    assert all(tool.input_schema["additionalProperties"] is False for tool in tools.values())
    weather, refund = tools["get_weather"].annotations, tools["refund_order"].annotations
    assert weather and weather.read_only_hint and refund and refund.destructive_hint
    # The client checks each structured result against its tool's output schema.
    assert all(tool.output_schema for tool in (tools["get_weather"], tools["get_order_status"])), tools

    found = await client.call_tool("get_weather", {"city": "Paris"})
    assert not found.is_error, found
    assert found.structured_content == text_as_json(found) == {"city": "Paris", "sky": "sunny", "celsius": 21}

    for name, arguments, kind in [
        ("get_weather", {"town": "Paris"}, "invalid_arguments"),
        ("get_order_status", {"order_id": "Z99"}, "failed"),
        ("refund_order", {"order_id": "A17"}, "denied"),
    ]:
        refused = await client.call_tool(name, arguments)
        assert refused.is_error and text_as_json(refused)["error"]["kind"] == kind, refused

    try:
        await client.call_tool("get_wether", {})
    except MCPError as error:
        assert error.code == INVALID_PARAMS and "get_weather" in error.message, error
    else:
        raise AssertionError("an unknown tool must be a protocol error")


async def check_both_revisions(transport: str, server: str | StdioServerParameters) -> None:
    for mode in ("auto", "legacy"):
        async with asyncio.timeout(60), Client(server, mode=mode) as client:
            await check(client)
            print(f"{transport}, revision {client.protocol_version}: ok")


def main(binary: str) -> None:
    asyncio.run(check_both_revisions("stdio", StdioServerParameters(command=binary)))
    with subprocess.Popen([binary, "--http", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            asyncio.run(check_both_revisions("HTTP", server.stderr.readline().split()[-1]))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
