package endpoint

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Programs whose own arguments come before a server's, and the words by which they are told what to run.
var (
	runners = []string{
		"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "node", "deno", "tsx", "uv", "uvx", "pipx", "poetry",
		"python", "py", "go", "cargo", "dotnet", "java", "ruby",
	}
	runnerWords = []string{"run", "tool", "exec", "dlx", "x"}
	// codeFlags say where a server's code is.
	codeFlags = []string{
		"--directory", "--project", "--prefix", "--from", "--with", "--with-editable", "--package", "--cwd", "--dir",
		"--python", "-C", "-p", "-cp", "-classpath",
	}
	// relays hand their arguments to another machine or a container, where a path means something else.
	relays = []string{"docker", "podman", "nerdctl", "ssh", "wsl", "kubectl"}
)

// InScratchWorkspace returns e with {workspace} in place of each existing folder among its server's arguments, and
// those folders. A folder that holds the code to run is left as it is, and so is a command that says {workspace}.
func (e Endpoint) InScratchWorkspace() (_ Endpoint, folders []string) {
	if e.namesWorkspace() {
		return e, nil
	}
	e.Command = slices.Clone(e.Command)
	for i := firstServerArgument(e.Command); i < scriptStart(e.Command); i++ {
		option, value := "", e.Command[i]
		if name, rest, found := strings.Cut(value, "="); found && isFlag(name) {
			option, value = name+"=", rest
		}
		if folder := e.folderAt(value); folder != "" {
			e.Command[i], folders = option+"{workspace}", append(folders, folder)
		}
	}
	return e, folders
}

func (e Endpoint) namesWorkspace() bool {
	return slices.ContainsFunc(e.Command, func(word string) bool { return strings.Contains(word, "{workspace}") })
}

// firstServerArgument returns the index of the first word that the server reads, rather than the runner that starts it.
func firstServerArgument(command []string) int {
	if len(command) == 0 {
		return 0
	}
	program := strings.ToLower(path.Base(strings.ReplaceAll(command[0], `\`, "/")))
	program = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(program, ".exe"), ".cmd"), "0123456789.")
	switch {
	case slices.Contains(relays, program):
		return len(command)
	case !slices.Contains(runners, program):
		return 1
	}
	for i := 1; i < len(command); i++ {
		switch word := command[i]; {
		case slices.Contains(codeFlags, word):
			i++
		case !strings.HasPrefix(word, "-") && !slices.Contains(runnerWords, word):
			return i + 1
		}
	}
	return len(command)
}

// folderAt returns the absolute path of the folder that an argument names, or "". A bare word names none, since it may
// be a subcommand that shares a folder's name.
func (e Endpoint) folderAt(argument string) string {
	x := expansion{endpoint: e}
	name := x.expand(argument)
	if name == "~" {
		name = "~/"
	}
	base, err := e.projectFolder()
	if x.err != nil || err != nil || len(x.secrets) > 0 ||
		name != "." && name != ".." && !strings.ContainsAny(name, `/\`) {
		return ""
	}
	if e.Dir != "" {
		base = inFolder(base, x.expand(e.Dir))
	}
	folder := inFolder(base, name)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return ""
	}
	return folder
}

// WithConfiguredFolders undoes [Endpoint.InScratchWorkspace] for a stored endpoint, with the folders that its config
// entry names now. If the entry is gone or launches something else, e is returned as it is.
func (e Endpoint) WithConfiguredFolders() Endpoint {
	if e.Source == "" || !e.namesWorkspace() {
		return e
	}
	config, _ := ReadConfig(e.Source)
	for _, entry := range config.Endpoints {
		if entry.Name == e.Name && entry.Project == e.Project && entry.InWorkspaceOf(e).SameLaunch(e) {
			e.Command = entry.Command
			break
		}
	}
	return e
}
