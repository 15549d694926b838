name: Touchstone
description: Hold the MCP servers of a config to a lock file, and report what changed as Markdown and SARIF.

inputs:
  config:
    description: The client config that lists the servers.
    default: .mcp.json
  lock:
    description: The file that `inspect lock` wrote.
    default: touchstone.lock
  fail-on-skipped:
    description: Whether the job also fails when a tool or a server went unchecked, true or false.
    default: "false"
  inspect:
    description: The path of an installed inspect. If it is empty, inspect is built from the action's own source.
    default: ""

outputs:
  verdict:
    description: verified, refused or abstained, or error if the scan could not run.
    value: ${{ steps.scan.outputs.verdict }}
  markdown:
    description: The path of the Markdown report, or empty if the scan could not run.
    value: ${{ steps.scan.outputs.markdown }}
  sarif:
    description: The path of the SARIF report, or empty if the scan could not run.
    value: ${{ steps.scan.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Set up Go
      if: inputs.inspect == ''
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build inspect
      id: build
      if: inputs.inspect == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        GOWORK=off go build -buildvcs=false -o "$RUNNER_TEMP/touchstone/inspect" ./cmd/inspect

    - name: Allow user namespaces
      id: namespaces
      shell: bash
      run: |
        setting=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
        if [ -e "$setting" ] && [ "$(cat "$setting")" != 0 ]; then
          sudo -n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 ||
            echo "::warning::User namespaces are still restricted, so the sandbox may not start."
        fi

    - name: Scan
      id: scan
      shell: bash
      env:
        TOUCHSTONE_CONFIG: ${{ inputs.config }}
        TOUCHSTONE_LOCK: ${{ inputs.lock }}
        TOUCHSTONE_FAIL_ON_SKIPPED: ${{ inputs.fail-on-skipped }}
        TOUCHSTONE_INSPECT: ${{ inputs.inspect }}
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/touchstone.XXXXXX")

        # The log quotes servers, so the runner must obey nothing in it.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        status=0
        "${TOUCHSTONE_INSPECT:-$RUNNER_TEMP/touchstone/inspect}" scan \
          --config="$TOUCHSTONE_CONFIG" --lock="${TOUCHSTONE_LOCK:-touchstone.lock}" \
          --fail-on-skipped="$TOUCHSTONE_FAIL_ON_SKIPPED" \
          --report="markdown=$out/touchstone.md" --report="sarif=$out/touchstone.sarif" 2>&1 || status=$?
        echo "::$token::"

        case $status in
          0) verdict=verified ;;
          1) verdict=refused ;;
          3) verdict=abstained ;;
          *) verdict=error ;;
        esac
        if [ "$verdict" = error ] || [ ! -s "$out/touchstone.sarif" ]; then
          echo "verdict=error" >>"$GITHUB_OUTPUT"
          printf "## The scan of MCP servers could not run\n\nThe job's log names the cause.\n" >>"$GITHUB_STEP_SUMMARY"
          exit 2
        fi
        printf '%s\n' "verdict=$verdict" "markdown=$out/touchstone.md" "sarif=$out/touchstone.sarif" >>"$GITHUB_OUTPUT"
        cat "$out/touchstone.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
