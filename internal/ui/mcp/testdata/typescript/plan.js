// Drives ../plan.json with the TypeScript SDK's client, through `taskledger mcp` or else
// the server at TASKLEDGER_URL.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "typescript", version: "1" });
const { TASKLEDGER_URL: url, TASKLEDGER_TOKEN: token } = process.env;
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
await client.connect(url
  ? new StreamableHTTPClientTransport(new URL(`${url}/mcp?tools=all`), { requestInit })
  : new StdioClientTransport({ command: "taskledger", args: ["mcp", "--tools", "all"], env: process.env }));
try {
  // The SDK checks each tool's schema as it lists them.
  assert.equal((await client.listTools()).tools.length, 17);
  for (const step of JSON.parse(readFileSync(new URL("../plan.json", import.meta.url)))) {
    const result = await client.callTool({ name: step.tool, arguments: step.args });
    const answer = result.content[0].text;
    assert.equal(result.isError ? answer.split(":")[0] : undefined, step.refused, answer);
    for (const words of step.has ?? []) assert.ok(answer.includes(words), `no "${words}" in: ${answer}`);
  }
} finally {
  await client.close();
}
