package launch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
)

// runner is a command that downloads a package and runs it.
type runner struct {
	// program is followed by the words of subcommand, if it has one.
	program, subcommand string
	// manager fetches the package in the runner's place, because it can be told to run none of the package's code.
	manager string
	// prefersLocal says that it runs a package that the working folder has installed, if there is one.
	prefersLocal bool
	// registryVariable names its own setting for the registry, which the manager would not read.
	registryVariable string
}

var runners = []runner{
	{program: "npx", manager: "npm", prefersLocal: true},
	{program: "npm", subcommand: "exec", manager: "npm", prefersLocal: true},
	{program: "npm", subcommand: "x", manager: "npm", prefersLocal: true},
	{program: "bunx", manager: "npm", prefersLocal: true, registryVariable: "BUN_CONFIG_REGISTRY"},
	{program: "bun", subcommand: "x", manager: "npm", prefersLocal: true, registryVariable: "BUN_CONFIG_REGISTRY"},
	{program: "pnpx", manager: "npm"},
	{program: "pnx", manager: "npm"},
	{program: "pnpm", subcommand: "dlx", manager: "npm"},
	{program: "yarn", subcommand: "dlx", manager: "npm", registryVariable: "YARN_NPM_REGISTRY_SERVER"},
	{program: "uvx", manager: "uv"},
	{program: "uv", subcommand: "tool run", manager: "uv"},
	{program: "pipx", subcommand: "run", manager: "uv", registryVariable: "PIP_INDEX_URL"},
}

func (r runner) String() string { return strings.TrimSpace(r.program + " " + r.subcommand) }

// findRunner returns the runner of a command, and its arguments without the subcommand, which options may precede.
func findRunner(command []string) (found runner, args []string, ok bool) {
	if len(command) == 0 {
		return runner{}, nil, false
	}
	args = command[1:]
	at := 0
	for at < len(args) && strings.HasPrefix(args[at], "-") {
		if _, takesValue := npxOptions[args[at]]; takesValue {
			at++
		}
		at++
	}
	for _, r := range runners {
		switch words := strings.Fields(r.subcommand); {
		case r.program != programName(command[0]):
		case len(words) == 0:
			return r, args, true
		case at+len(words) <= len(args) && slices.Equal(args[at:at+len(words)], words):
			return r, slices.Concat(args[:at], args[at+len(words):]), true
		}
	}
	return runner{}, nil, false
}

// RunnerArgs returns the options, the package and the package's arguments of a command such as npx or pnpm dlx.
// ok is false for any other command.
func RunnerArgs(command []string) (args []string, ok bool) {
	_, args, ok = findRunner(command)
	return args, ok
}

// fetch installs what a runner would, and returns the command that runs the result. ok is false for any other command.
func (s *requirements) fetch(ctx context.Context, command []string) (fetched []string, ok bool, err error) {
	r, args, ok := findRunner(command)
	if !ok {
		return nil, false, nil
	}
	if _, err := s.lookPath(command[0]); err != nil {
		return nil, true, err
	}
	manager, err := s.findBeside(command[0], r.manager)
	if err != nil {
		return nil, true, core.WithRemedy(
			fmt.Errorf("the sandbox fetches the packages of %s with %s, which is not installed", r, r.manager),
			fmt.Sprintf("install %s, or install the package yourself and make the endpoint the command that runs it",
				r.manager))
	}
	if r.manager == "uv" {
		fetched, err = s.fetchUV(ctx, r, manager, args)
	} else {
		fetched, err = s.fetchNPM(ctx, r, command[0], manager, args)
	}
	return fetched, true, err
}
