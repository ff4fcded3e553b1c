// Uses a server's /mcp with an official client.
//
// usage: drive_http.js handshake|stateless, with SANDBOX_URL and SANDBOX_TOKEN set
// Prints what it saw as JSON.
Array.prototype.toReversed ??= function () {
  return [...this].reverse();
};

const { SANDBOX_URL, SANDBOX_TOKEN } = process.env;
const generations = {
  handshake: () => ({
    ...require("@modelcontextprotocol/sdk/client/index.js"),
    ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
  }),
  stateless: () => ({
    ...require("@modelcontextprotocol/client"),
    options: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  }),
};

async function main() {
  const { Client, StreamableHTTPClientTransport, options } = generations[process.argv[2]]();
  const requestInit = { headers: { Authorization: `Bearer ${SANDBOX_TOKEN}` } };
  const url = new (require("node:url").URL)("/mcp", SANDBOX_URL);
  const client = new Client({ name: "drive", version: "1" }, options);
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  await client.listTools(); // so that it holds each result to its schema
  const call = (tool, args) => client.callTool({ name: `sandbox_${tool}`, arguments: args });
  const seen = {
    create: await call("create", {}),
    exec: await call("exec", { command: "echo hi; exit 3" }),
    tunnel: await call("tunnel_create", { container_port: 80 }),
    delete: await call("delete", {}),
    prompt: await client.getPrompt({ name: "sandbox-task", arguments: { task: "greet" } }),
    resource: await client.readResource({ uri: "sandbox://workflow" }),
  };
  await client.close();
  console.log(JSON.stringify(seen));
}

main();
