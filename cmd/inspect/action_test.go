//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

// TestAction runs the scan step of action.yml as a runner would. Each step's script is in a file named for its id.
func TestAction(t *testing.T) {
	text, err := os.ReadFile("../../action.yml")
	if err != nil {
		t.Fatal(err)
	}
	var action struct {
		Runs struct{ Steps []struct{ ID, Run string } }
	}
	if err := yaml.Unmarshal(text, &action); err != nil {
		t.Fatal(err)
	}
	steps := t.TempDir()
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("step %s pastes an expression into its script; pass it in env", step.ID)
		}
		if err := os.WriteFile(filepath.Join(steps, step.ID+".sh"), []byte(step.Run), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sandboxOperator(t)
	params := scripts("testdata/action")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("STEPS", steps)
		return setup(env)
	}
	testscript.Run(t, params)
}
