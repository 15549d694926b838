package endpoint

import (
	"fmt"
	"strings"
	"testing"
)

func TestEnvFileValues(t *testing.T) {
	got := must(readEnvFile(write(t, ".env", `# a comment
export PLAIN = a b # and another
EMPTY=
PASSWORD=pa$PLAIN$$x${y
QUOTED="say \"$PLAIN\"\n"
FOLDER='C:\new\bin'
KEY="first
second"
LAST='one
two'`)))
	same(t, map[string]string{
		"PLAIN": "a b", "EMPTY": "", "PASSWORD": "pa$PLAIN$$x${y", "QUOTED": "say \"$PLAIN\"\n",
		"FOLDER": `C:\new\bin`, "KEY": "first\nsecond", "LAST": "one\ntwo",
	}, got)
}

func TestEnvFileErrorsQuoteNothing(t *testing.T) {
	for _, line := range []string{`KEY="` + planted, "KEY!=" + planted, planted, "a " + planted + "=1", "=" + planted} {
		path := write(t, ".env", "A=1\n"+line)
		_, err := readEnvFile(path)
		if wantError(t, err, path+": "); strings.Contains(fmt.Sprint(err), planted) {
			t.Errorf("leaks: %v", err)
		}
	}
	_, err := readEnvFile(write(t, ".env", "A=1\nB!=2\n"))
	wantError(t, err, "line 2 is not NAME=value")
}

func TestAnEnvFileInAnotherEncodingIsNotPassedOver(t *testing.T) {
	path := write(t, ".env", "KEY=caf\xe9")
	_, err := Endpoint{Transport: Stdio, Source: path, Command: []string{"x", "${dotenv:KEY}"}}.Resolve()
	wantError(t, err, path+": not UTF-8")
}
