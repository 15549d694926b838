// Uses a stdio server through the TypeScript SDK's client, and prints one line
// of JSON for each thing that it got. The arguments are the server's command.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const types = require("@modelcontextprotocol/sdk/types.js");

async function main([command, ...args]) {
  const capabilities = { sampling: {}, elicitation: {}, roots: { listChanged: true } };
  const client = new Client({ name: "agent", version: "1" }, { capabilities });
  client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "accept", content: { name: "an elicited name" } }));
  client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///project", name: "project" }] }));
  client.setRequestHandler(types.CreateMessageRequestSchema, () => ({
    model: "none", role: "assistant", content: { type: "text", text: "a sampled text" },
  }));
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));

  const show = async (what, result) => console.log(JSON.stringify([what, await Promise.resolve(result).catch((e) => e.message)]));
  const call = (name, values, options) => show(name, client.callTool({ name, arguments: values }, undefined, options));
  await show("server", [client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()]);
  await show("ping", client.ping());
  await show("tools", client.listTools());
  await call("echo", { message: "héllo\n" });
  await call("get-sum", { a: 2, b: 3.5 });
  await call("get-sum", { a: "two" });
  await call("get-tiny-image", {});
  await call("get-structured-content", { location: "Chicago" });
  await call("trigger-sampling-request", { prompt: "Say something" });
  await call("trigger-elicitation-request", {});
  await call("get-roots-list", {});

  // The client drops a report that arrives together with the result, so only
  // the first is certain.
  const reports = [];
  await call("trigger-long-running-operation", { duration: 2, steps: 4 }, { onprogress: (p) => p.total && reports.push(p) }); // the guard's own have no total
  await show("progress", reports[0]);
  await call("trigger-long-running-operation", { duration: 1, steps: 1 }, { timeout: 100 });

  const { resources } = await client.listResources();
  await show("resources", resources);
  await show("templates", client.listResourceTemplates());
  await show("resource", client.readResource({ uri: resources[0].uri }));
  await show("missing resource", client.readResource({ uri: "demo://missing" }));
  await show("subscription", client.subscribeResource({ uri: resources[0].uri }));
  await show("prompts", client.listPrompts());
  await show("prompt", client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }));
  await show("completion", client.complete({
    ref: { type: "ref/prompt", name: "completable-prompt" }, argument: { name: "department", value: "E" },
  }));
  await show("log level", client.setLoggingLevel("error"));
  await client.close();
}

main(process.argv.slice(2));
