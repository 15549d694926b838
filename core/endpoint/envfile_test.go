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

func TestBackslashesInAnEnvFile(t *testing.T) {
	for _, path := range []string{
		`C:\Users\bob`, `C:\new\temp`, `D:\data\`, `\\nas\reports`, `.\tools`, `%APPDATA%\notes`, `corp\bob`, `\d+`,
	} {
		got := must(readEnvFile(write(t, ".env", `A="`+path+`" # note`+"\nB='"+path+"'\nC="+path)))
		same(t, map[string]string{"A": path, "B": path, "C": path}, got)
	}
	got := must(readEnvFile(write(t, ".env", `A="C:\\Users\\bob"`+"\n"+`B="plan b:\none"`)))
	same(t, map[string]string{"A": `C:\Users\bob`, "B": "plan b:\none"}, got)
}

func TestABrokenEnvFileIsNamedWhenItsSecretIsMissing(t *testing.T) {
	path := write(t, ".env", "KEY_=1\nB=\"open")
	_, err := Endpoint{Transport: Stdio, Source: path, Command: []string{"x", "${dotenv:KEY_}"}}.Resolve()
	wantError(t, err, "a quote is never closed")
}
