// Posts one note through the TypeScript SDK's client, and prints the texts of the result. The arguments are the note
// and the server's command.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main([text, command, ...args]) {
  const client = new Client({ name: "agent", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const result = await client.callTool({ name: "post", arguments: { text } });
  for (const block of result.content) console.log(block.text);
  await client.close();
}

main(process.argv.slice(2));
