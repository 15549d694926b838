package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"touchstone/core/remedy"
)

// commandsAndFlags lists cmd, the commands under it and their flags, as they are typed.
func commandsAndFlags(cmd *cobra.Command) []string {
	names := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if names = append(names, "--"+f.Name); f.Shorthand != "" {
			names = append(names, "-"+f.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		names = append(names, commandsAndFlags(sub)...)
	}
	return names
}

// stringLiterals returns the string literals of the Go files under root, tests aside, by their position.
func stringLiterals(t *testing.T, root string) map[token.Position]string {
	t.Helper()
	files, literals := token.NewFileSet(), map[token.Position]string{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				literals[files.Position(literal.Pos())], _ = strconv.Unquote(literal.Value) // it has been parsed
			}
		}
		return nil
	})
	if err != nil || len(literals) == 0 {
		t.Fatalf("%d string literals under %s: %v", len(literals), root, err)
	}
	return literals
}

func TestEveryRemedyIsACommandOrFlag(t *testing.T) {
	known := commandsAndFlags(new(cli).rootCommand())
	refs := stringLiterals(t, "../../core/remedy/refs.go")
	for _, ref := range refs {
		if name := commandLineNames[remedy.Ref(ref)]; !slices.Contains(known, name) {
			t.Errorf("%s is worded as %q, which is no command or flag", ref, name)
		}
	}
	if len(refs) != len(commandLineNames) {
		t.Errorf("%d constants, and %d entries in the table", len(refs), len(commandLineNames))
	}
}

func TestNothingBelowNamesACommandOrFlag(t *testing.T) {
	known := commandsAndFlags(new(cli).rootCommand())
	mention := regexp.MustCompile(`\binspect [a-z]+|--[a-z][a-z-]*|--%`)
	// These hold command lines as data: a fixture's, another program's, or a guard's in a client's config.
	commandLines := regexp.MustCompile(`demo|/launch/|/endpoint/(find_secrets|guard.*)\.go`)
	for _, root := range []string{"../../core", "../../storage"} {
		for at, text := range stringLiterals(t, root) {
			if commandLines.MatchString(filepath.ToSlash(at.Filename)) {
				continue
			}
			for _, name := range mention.FindAllString(text, -1) {
				// A flag that stands alone is an argument, not a sentence.
				if name == "--%" || name != text && slices.Contains(known, name) {
					t.Errorf("%s names %s: use package remedy", at, name)
				}
			}
		}
	}
}

func TestCommandLineWording(t *testing.T) {
	for marked, want := range map[string]string{
		"add " + remedy.Sandbox.String():                          "add --sandbox",
		remedy.Allow.With("a›b") + ".":                            "--allow a›b.",
		remedy.Map.WithEach([]string{"a=b", "c=d"}):               "--map a=b --map c=d",
		remedy.Enroll.With(remedy.Extend, remedy.Repeats.With(9)): "inspect enroll --extend --repeats 9",
		remedy.Action("audit").String():                           "inspect audit",
		"stored by an older release: use --sandbox or --allow": "stored by an older release: use --sandbox or " +
			"--allow",
		"‹not ours› ‹": "‹not ours› ‹",
	} {
		if got := remedy.Reword(marked); got != want {
			t.Errorf("%s is worded as %q, want %q", marked, got, want)
		}
	}
}
