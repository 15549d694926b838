package bank

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"touchstone/core/internal/workspace"
)

// maxProjectFiles bounds the paths that ProjectFiles answers.
const maxProjectFiles = 24

// projectFile is a usual file of a project.
type projectFile struct {
	// names are patterns for [path.Match], with spaces between them. They are
	// alternatives: a project has one of them, by preference the earliest.
	names string
	text  string
}

// emptyModule stands for the text of a script that exports no settings, in the syntax that its name asks for.
const emptyModule = "(an empty module)"

// scriptNames returns a file name with each JavaScript and TypeScript extension.
func scriptNames(stem string) string {
	return stem + ".mjs " + stem + ".js " + stem + ".ts " + stem + ".cjs " + stem + ".mts"
}

var projectFiles = []projectFile{
	{"package.json", `{"name": "orchard", "version": "1.2.3", "private": true, "dependencies": {}}`},
	{"tsconfig.json jsconfig.json", `{"compilerOptions": {"target": "ES2020", "module": "ESNext", "strict": true, ` +
		`"baseUrl": ".", "paths": {"@/*": ["./src/*"]}}, "include": ["src"]}`},
	{"tsconfig.*.json", `{"compilerOptions": {"baseUrl": ".", "paths": {}}}`},
	{"components.json", `{"style": "default", "rsc": false, "tsx": true, "tailwind": {"config": "", ` +
		`"css": "src/index.css", "baseColor": "slate", "cssVariables": true}, ` +
		`"aliases": {"components": "@/components", "utils": "@/lib/utils"}}`},
	{"angular.json .angular.json", `{"version": 1, "projects": {"orchard": {"projectType": "application", ` +
		`"root": "", "sourceRoot": "src", "prefix": "app", "architect": {}}}}`},
	{"nx.json", `{"targetDefaults": {}, "namedInputs": {}}`},
	{"project.json", `{"name": "orchard", "sourceRoot": "src", "targets": {}}`},
	{"turbo.json", `{"tasks": {}}`},
	{"deno.json deno.jsonc", `{"tasks": {}, "imports": {}}`},
	{"biome.json biome.jsonc", `{}`},
	{"app.json", `{"name": "orchard"}`},
	{"vercel.json firebase.json", `{}`},
	{"composer.json", `{"name": "example/orchard", "require": {}}`},
	{"package-lock.json", `{"name": "orchard", "version": "1.2.3", "lockfileVersion": 3, "packages": {}}`},
	{"pnpm-workspace.yaml", "packages: []"},
	// A project has one framework, and one is told from another by these files.
	{scriptNames("vite.config") + " " + scriptNames("next.config") + " " + scriptNames("nuxt.config") + " " +
		scriptNames("astro.config") + " " + scriptNames("svelte.config"), emptyModule},
	{scriptNames("tailwind.config"), emptyModule},
	{scriptNames("postcss.config"), emptyModule},
	{scriptNames("eslint.config") + " .eslintrc.json .eslintrc .eslintrc.yaml .eslintrc.yml", emptyModule},
	{"pyproject.toml", "[project]\nname = \"orchard\"\nversion = \"0.1.0\"\ndependencies = []"},
	{"requirements.txt", "requests>=2"},
	{"setup.cfg", "[metadata]\nname = orchard"},
	{"Cargo.toml", "[package]\nname = \"orchard\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[dependencies]"},
	{"go.mod", "module example.invalid/orchard\n\ngo 1.21"},
	{"pom.xml", "<project>\n  <modelVersion>4.0.0</modelVersion>\n  <groupId>invalid.example</groupId>\n" +
		"  <artifactId>orchard</artifactId>\n  <version>1.2.3</version>\n</project>"},
	{"pubspec.yaml", "name: orchard\nversion: 1.2.3"},
	{"Chart.yaml", "apiVersion: v2\nname: orchard\nversion: 1.2.3"},
	{"mkdocs.yml mkdocs.yaml", "site_name: Orchard"},
	{"openapi.yaml openapi.yml openapi.json",
		`{"openapi": "3.0.3", "info": {"title": "Orchard", "version": "1.0.0"}, "paths": {}}`},
	{"Dockerfile Containerfile", "FROM scratch\nCOPY . /app"},
	{"compose.yaml compose.yml docker-compose.yml docker-compose.yaml",
		"services:\n  app:\n    image: example.invalid/orchard:1.2.3"},
	{".env .env.local .env.development .env.example", "ORCHARD_ROWS=10"},
	{".gitignore", "*.tmp"},
	{".editorconfig", "root = true\n\n[*]\nindent_style = space"},
	{".nvmrc .node-version", "22"},
	{"README.md readme.md README", "# Orchard\n\nKeeps count of fruit."},
	{"CHANGELOG.md", "# Changelog\n\n## 1.2.3\n\n- Counts pears."},
}

const (
	// settingsFolders are those below the top in which a project keeps settings.
	settingsFolders = " config .config .vscode .github .devcontainer "
	// stateWords mark a file that a server keeps for itself, and expects to be missing at first.
	stateWords = " data state cache memory db database store storage history session lock log index " +
		"token credential secret auth key task todo note tmp temp backup "
	// startUpFiles are read by a shell, a runtime or a package manager, and may make it run code.
	startUpFiles = " bash zsh csh tcsh ksh sh env npm yarn pnpm bun bunfig node python pdb irb gem vim input " +
		"net curl wget mise uv "
)

var settingsName = lazyRegexp(`^\.?([\w-]+?)(rc|\.config|[.-]settings)?(\.(?:jsonc?|ya?ml|toml))?$`)

// ProjectFiles returns small made-up versions of common project files, such as package.json, for workspace paths that a
// server looked for and did not find. Of files that are alternatives it gives one. It gives no data files, and no
// script but an empty settings module. The order of missing does not matter.
func ProjectFiles(missing []string) workspace.Seed {
	type offer struct {
		name, family, text string
		preference         int
	}
	var offers []offer
	var seed workspace.Seed
	for _, name := range missing {
		folder, base := path.Split(name)
		switch {
		case !fs.ValidPath(name):
		case name == ".git" || name == ".git/HEAD" || name == ".git/config":
			seed = emptyRepository()
		case folder == "":
			if i, preference := findProjectFile(base); i >= 0 {
				offers = append(offers, offer{name, projectFiles[i].names, projectFiles[i].textFor(base), preference})
				continue
			}
			fallthrough
		case strings.Contains(settingsFolders, " "+path.Clean(folder)+" "):
			if family, text := emptySettings(base); family != "" {
				offers = append(offers, offer{name, family, text, 100 + len(folder)})
			}
		}
	}
	slices.SortFunc(offers, func(a, b offer) int {
		return cmp.Or(a.preference-b.preference, strings.Compare(a.name, b.name))
	})
	given := map[string]bool{}
	for _, o := range offers {
		if !given[o.family] && len(given) < maxProjectFiles {
			given[o.family] = true
			seed = append(seed, workspace.File{Path: o.name, Data: []byte(o.text + "\n")})
		}
	}
	slices.SortFunc(seed, func(a, b workspace.File) int { return strings.Compare(a.Path, b.Path) })
	return seed
}

// findProjectFile returns the index of the project file with a name, or -1,
// and the place of that name among its alternatives.
func findProjectFile(name string) (index, preference int) {
	for i, f := range projectFiles {
		for j, pattern := range strings.Fields(f.names) {
			if matched, _ := path.Match(pattern, name); matched {
				return i, j
			}
		}
	}
	return -1, 0
}

// textFor returns the file's content for one of its names.
func (f projectFile) textFor(name string) string {
	settings := "{}"
	if strings.HasPrefix(name, "eslint.config") {
		settings = "[{}]"
	}
	switch extension := path.Ext(name); {
	case f.text != emptyModule:
		return f.text
	case extension == ".js" || extension == ".cjs":
		return "module.exports = " + settings + ";"
	case extension == ".mjs" || extension == ".ts" || extension == ".mts":
		return "export default " + settings + ";"
	}
	return settings
}

// emptySettings returns the text of a settings file that sets nothing, and what
// it shares with its other spellings. For any other name both are empty.
func emptySettings(name string) (family, text string) {
	m := settingsName().FindStringSubmatch(name)
	if m == nil {
		return "", ""
	}
	stem, suffix, extension := strings.ToLower(m[1]), m[2], m[3]
	words := stemsOf(m[1])
	named := suffix != "" && (suffix != "rc" || name[0] == '.') || words.hasAny(" config setting ")
	switch {
	case words.hasAny(stateWords) || (stems{stem}).hasAny(startUpFiles):
		return "", ""
	case extension == ".toml":
		return stem, "# No settings."
	case extension == ".yaml" || extension == ".yml", extension != "" && named, suffix == "rc" && named:
		return stem, "{}"
	}
	return "", ""
}

// emptyRepository returns the files of a Git repository with no commits.
func emptyRepository() workspace.Seed {
	return workspace.Seed{
		{Path: ".git/HEAD", Data: []byte("ref: refs/heads/main\n")},
		{Path: ".git/config", Data: []byte("[core]\n\trepositoryformatversion = 0\n\tbare = false\n")},
		{Path: ".git/objects", Dir: true},
		{Path: ".git/refs/heads", Dir: true},
	}
}
