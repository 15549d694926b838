package endpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

// serversBehindGuard returns the servers behind an entry that runs `inspect guard`, one
// for each that it spells out, and any other entry as it is.
func serversBehindGuard(e Endpoint) ([]Endpoint, error) {
	if isInstalledGuard(e.Command) { // any that could be restored has been
		return nil, errors.New("its guard no longer says which server it stands for; restore it from the backup")
	}
	if len(e.Command) < 3 || !isInspect(e.Command[0]) {
		return []Endpoint{e}, nil
	}
	operands, values := guardArguments(e.Command[1:])
	if len(operands) < 2 || operands[0] != "guard" {
		return []Endpoint{e}, nil
	}
	guard := Endpoint{
		Name: e.Name, Source: e.Source, Project: e.Project, Disabled: e.Disabled, Guard: operands[1],
		GuardEnv: e.Env, GuardProgram: e.Command[0],
		Tools: e.Tools.With(ToolFilter{Include: values["--only-tool"], Exclude: values["--disable-tool"]}),
	}
	var servers []Endpoint
	for _, spelling := range operands[2:] {
		server, err := Parse(spelling)
		if errors.Is(err, ErrName) {
			continue // it is listed under its own name
		}
		if err != nil {
			return nil, fmt.Errorf("the guard's endpoint: %w", err)
		}
		servers = append(servers, guard.Guarding(server))
	}
	if len(servers) == 0 {
		return []Endpoint{guard}, nil
	}
	return WithHeaders(servers, values["--header"])
}

// Guarding returns e itself, unless e runs a guard and names no server. It then
// returns server as that guard would reach it: under the entry's name, and with
// the variables that the entry sets.
func (e Endpoint) Guarding(server Endpoint) Endpoint {
	if e.Transport != "" {
		return e
	}
	server.Name, server.Source, server.Project, server.Disabled = e.Name, e.Source, e.Project, e.Disabled
	server.Guard, server.GuardEnv, server.GuardProgram = e.Guard, e.GuardEnv, e.GuardProgram
	server.Tools = server.Tools.With(e.Tools)
	return server
}

// DoubtfulGuard returns the program that e's entry starts as its guard, if a file of the project could be that program.
// It returns "" for an entry with no guard, and for a guard that is installed on the machine.
func (e Endpoint) DoubtfulGuard() string {
	program := strings.ReplaceAll(e.GuardProgram, `\`, "/")
	for _, home := range []string{"${HOME}/", "${env:HOME}/", "${userHome}/"} {
		if rest, found := strings.CutPrefix(program, home); found {
			program = "~/" + rest
		}
	}
	program = filepath.ToSlash(expandHome(program))
	self, _ := os.Executable() // without it, the path is judged as any other
	if !strings.Contains(program, "/") || paths.Real(program) == self && filepath.IsAbs(program) {
		return ""
	}
	absolute := program[0] == '/' || program[1] == ':'
	project, err := e.projectFolder()
	if !absolute || err != nil || strings.ContainsAny(program, "$%{") {
		return e.GuardProgram
	}
	// On another machine the project lies elsewhere, so any end of the path may lead into it.
	for rest, more := program, true; more; _, rest, more = strings.Cut(rest, "/") {
		if paths.IsFile(filepath.Join(project, rest)) {
			return e.GuardProgram
		}
	}
	return ""
}

func isInspect(program string) bool {
	base := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	return base == "inspect" || base == "inspect.exe" || base == "{inspect}"
}

// guardArguments separates a command line's operands from the values of its flags.
func guardArguments(args []string) (operands []string, values map[string][]string) {
	values = map[string][]string{}
	switches := []string{"--json", "--learn", "--confine", "--on-demand", "--accept-changed", "--entry", "--"}
	for i := 0; i < len(args); i++ {
		flag, value, inline := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(flag, "-"):
			operands = append(operands, args[i])
		case !inline && !slices.Contains(switches, flag) && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--"):
			i++
			value = args[i]
		}
		values[flag] = append(values[flag], value)
	}
	return operands, values
}
