// The client that the conformance suite starts, with a server's URL as its argument. It plays the user,
// the browser and the agent. Only `inspect` talks to the MCP server and trades codes for tokens.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const url = process.argv.at(-1);
const version = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const stateless = version >= "2026-07-28";
const clientInfo = { name: "agent", version: "1" };
const capabilities = { elicitation: { form: {} } };

// start runs a command. Its result resolves to the exit code and the text of stderr.
function start(args, onLine = () => {}) {
  const child = spawn("inspect", args, { env: { ...process.env, BROWSER: "" } });
  let log = "";
  createInterface(child.stderr).on("line", (line) => {
    console.error(line);
    log += line + "\n";
    onLine(line);
  });
  return { child, result: once(child, "close").then(([code]) => ({ code, log })) };
}

async function run(args, onLine) {
  const { child, result } = start(args, onLine);
  child.stdout.resume();
  const { code, log } = await result;
  if (code !== 0) throw new Error(`${args[0]} failed: ${log}`);
}

function login() {
  // The suite expects this address for a client ID metadata document. Nothing fetches it.
  const args = ["login", url, "--client-metadata", "https://conformance-test.local/client-metadata.json"];
  if (context.client_id) args.push("--client-id", context.client_id, "--client-secret", context.client_secret);
  return run(args, (line) => line.startsWith("http://localhost:") && fetch(line).then((page) => page.text()));
}

// A user signs in when a command says so, and gives up after the third time.
let logins = 0;
async function signedIn(step) {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!/inspect login|not authorised/.test(error.message) || ++logins > 3) throw error;
      await login();
    }
  }
}

// fill accepts a form as it is shown, with its defaults.
function fill({ requestedSchema }) {
  const fields = Object.entries(requestedSchema.properties);
  return { action: "accept", content: Object.fromEntries(fields.map(([name, s]) => [name, s.default ?? sample(s)])) };
}

function sample(schema) {
  return { number: 2, integer: 2, boolean: true, array: [], object: {} }[schema.type] ?? "text";
}

// callsOf returns the calls that the scenario prescribes, or else one of each tool. An argument that is
// named schema gets the first tool's schema, as the agent received it.
function callsOf(tools) {
  const value = (name, schema) => (name === "schema" ? tools[0].inputSchema : sample(schema ?? {}));
  return context.toolCalls ?? tools.map(({ name, inputSchema: { required = [], properties = {} } }) => ({
    name, arguments: Object.fromEntries(required.map((key) => [key, value(key, properties[key])])),
  }));
}

// connect starts a guard and returns an agent's connection to it.
function connect() {
  const { child, result } = start(["guard", "server"]);
  const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  child.stdin.on("error", () => {}); // request reports that the guard has ended
  const pending = new Map();
  createInterface(child.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    if (message.method === "elicitation/create") send({ id: message.id, result: fill(message.params) });
    else if (!message.method) pending.get(message.id)(message);
  });
  const meta = stateless && {
    _meta: {
      "io.modelcontextprotocol/protocolVersion": version,
      "io.modelcontextprotocol/clientInfo": clientInfo,
      "io.modelcontextprotocol/clientCapabilities": capabilities,
    },
  };
  async function request(method, params) {
    const id = pending.size + 1;
    const answered = new Promise((resolve) => pending.set(id, resolve));
    send({ id, method, params: { ...params, ...meta } });
    const reply = await Promise.race([answered, result.then(({ log }) => ({ error: log }))]);
    if (method === "tools/call" && reply.error?.code === -32601) return; // the server only lists its tools
    if (reply.error || reply.result.isError) throw new Error(`${method}: ${JSON.stringify(reply)}`);
    if (reply.result.resultType !== "input_required") return reply.result;
    const { inputRequests, requestState } = reply.result;
    const answers = Object.entries(inputRequests).map(([key, input]) => [key, fill(input.params)]);
    return request(method, { ...params, inputResponses: Object.fromEntries(answers), requestState });
  }
  return { send, request, close: () => (child.stdin.end(), result) };
}

async function work() {
  const { send, request, close } = connect();
  try {
    const server = stateless
      ? await request("server/discover")
      : await request("initialize", { protocolVersion: version, capabilities, clientInfo });
    if (!stateless) send({ method: "notifications/initialized" });
    for (const call of callsOf((await request("tools/list")).tools)) await request("tools/call", call);
    if (server.capabilities.resources) {
      for (const { uri } of (await request("resources/list")).resources) await request("resources/read", { uri });
    }
    if (server.capabilities.prompts) {
      for (const { name } of (await request("prompts/list")).prompts) await request("prompts/get", { name });
    }
  } catch (error) {
    throw new Error(`${error.message}\n${(await close()).log}`);
  }
  await close();
}

try {
  await signedIn(() => run(["admit", "server", url, "--cards-only"]));
  await signedIn(work);
} catch (error) {
  // A server without tools is not admitted, so its scenario ends with the handshake and the tool list.
  if (!error.message.includes(`${url} has no tools`)) throw error;
}
