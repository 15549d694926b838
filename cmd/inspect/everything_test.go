//go:build interop && linux

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// everything returns the entry point of the official example server.
func everything(t testing.TB) string {
	npm := os.Getenv("TOUCHSTONE_NPM")
	if npm == "" {
		t.Fatal("set TOUCHSTONE_NPM to a folder in which fixtures/npm is installed")
	}
	return filepath.Join(npm, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")
}

// serveEverything runs it over streamable HTTP, and returns its URL.
func serveEverything(o operator) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		o.t.Fatal(err)
	}
	address := free.Addr().(*net.TCPAddr)
	free.Close()
	server := exec.Command("node", everything(o.t), "streamableHttp")
	server.Dir, server.Env = o.home, []string{fmt.Sprintf("PORT=%d", address.Port)}
	if err := server.Start(); err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() }) // it ends by being killed
	o.await("the server listens", func() bool {
		c, err := net.Dial("tcp", address.String())
		return err == nil && c.Close() == nil
	})
	return "http://" + address.String() + "/mcp"
}

func TestInteropEverythingIsToldFromATamperedCopy(t *testing.T) {
	o := newOperator(t)
	honest := "cmd:node " + everything(t)
	tampered := "cmd:inspect fixture relay --tool get-sum -- node " + everything(t)
	o.expect(exitOK, "get-sum", "admit", "everything", honest)
	for range 20 {
		o.expect(exitOK, "VERIFIED", "verify", "everything")
	}
	o.expect(exitRefused, `(?s)witness for get-sum.*Behaviour changed in get-sum \(`, "verify", "everything", tampered)
	o.expect(exitOK, `"selected": "cmd:node `, "verify", "everything", tampered, honest, "--json")
	o.expect(exitAbstained, "No probe tells", "verify", "everything", honest, honest+" stdio")

	one := []string{"--tool", "get-sum", "--resolution", "0.2", "--json"}
	o.expect(exitOK, `"calls": 14,`, append([]string{"verify", "everything"}, one...)...)
	// The relay leaves errors alone, so it is not wrong on every probe.
	o.expect(exitRefused, `"repeats": [2-6],`, append([]string{"verify", "everything", tampered}, one...)...)
	o.leavesNoChild()
}

func TestInteropEverythingOverHTTP(t *testing.T) {
	o := newOperator(t)
	o.expect(exitOK, "get-sum", "admit", "everything", serveEverything(o))
	for range 20 {
		o.expect(exitOK, "VERIFIED", "verify", "everything")
	}
}
