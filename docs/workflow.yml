name: MCP servers
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write # for the SARIF upload

jobs:
  scan:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: touchstone
        uses: ./ # in your project: OWNER/REPOSITORY@COMMIT of Touchstone
        with:
          config: .mcp.json
          lock: touchstone.lock
      - if: ${{ !cancelled() && steps.touchstone.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.touchstone.outputs.sarif }}
          category: touchstone
