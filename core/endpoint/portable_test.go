package endpoint

import (
	"maps"
	"slices"
	"testing"
)

func TestPortableHoldsNoSecretAndNoHome(t *testing.T) {
	e := Endpoint{
		Transport: Stdio, Project: "/home/a/app", Command: []string{"node", "/home/a/app/s.js", "--db=/Users/b/x.db"},
		Env: map[string]string{"API_KEY": "0123456789abcdef", "PATH": "/opt/bin"},
		URL: "${ADDRESS:-https://a.invalid/?key=0123456789}/${A:-ghp_0123456789abcdefghijklmn}",
	}.Portable()
	if want := "${ADDRESS:-https://a.invalid/?key=${secret:KEY}}/${A:-${secret:TOKEN}}"; e.URL != want {
		t.Errorf("got %s, want %s", e.URL, want)
	}
	if !slices.Equal(e.Command, []string{"node", "${workspaceFolder}/s.js", "--db=${userHome}/x.db"}) ||
		!maps.Equal(e.Env, map[string]string{"API_KEY": "${secret:API_KEY}"}) {
		t.Errorf("got %q, %v", e.Command, e.Env)
	}
}

func TestSecretsAreMadeUpWhetherOrNotTheyAreSet(t *testing.T) {
	t.Setenv("SET_TOKEN", "a-real-token")
	t.Setenv("REGION", "north")
	t.Setenv("INSPECT_SECRET_SHAPED_KEY", "sk_test_0000")
	e, err := Endpoint{Transport: Stdio, Command: []string{"s", "${REGION}"}, Env: map[string]string{
		"A_TOKEN": "${SET_TOKEN}", "B_TOKEN": "${NEVER_SET_TOKEN}", "C_TOKEN": "written-out-token",
		"BASE": "${NEVER_SET_URL}", "SHAPED_KEY": "${NEVER_SET_KEY}",
		"DB": "${NEVER_SET:-postgres://me:a-real-password@db.invalid}",
	}}.WithMadeUpSecrets()
	want := map[string]string{
		"A_TOKEN": "made-up-a-token", "B_TOKEN": "made-up-b-token", "C_TOKEN": "made-up-c-token",
		"BASE": "https://made-up.invalid", "SHAPED_KEY": "sk_test_0000",
		"DB": "postgres://me:made-up-url-password@db.invalid",
	}
	if err != nil || e.Command[1] != "north" || !maps.Equal(e.Env, want) {
		t.Errorf("got %q, %v, %v", e.Command, e.Env, err)
	}
}

func TestAnotherFileReadsNoVariable(t *testing.T) {
	t.Setenv("REGION", "north")
	t.Setenv("PRIVATE", "mine")
	configured := Endpoint{Transport: Stdio, Command: []string{"s", "${REGION}"}}
	e, err := configured.Launching([]string{"s", "${REGION}", "${PRIVATE}", "${file:notes}"}, nil).WithMadeUpSecrets()
	if err != nil || !slices.Equal(e.Command, []string{"s", "north", "made-up-private", "made-up-notes"}) {
		t.Errorf("got %q, %v", e.Command, err)
	}
}
