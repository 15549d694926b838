package target

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		serve()
		return
	}
	os.Exit(m.Run())
}

// serve is a server whose tools do what their names say.
func serve() {
	if file := os.Getenv("DATABASE"); file != "" {
		_ = os.WriteFile(file, []byte("created at start"), 0o644)
	}
	out, count := bufio.NewWriter(os.Stdout), 0
	for in := bufio.NewScanner(os.Stdin); in.Scan(); _ = out.Flush() {
		id := mcp.Member(in.Bytes(), "id")
		var result string
		switch mcp.Text(mcp.Member(in.Bytes(), "method")) {
		case "initialize":
			result = fmt.Sprintf(
				`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"test",`+
					`"version":%q}}`,
				cmp.Or(os.Getenv("VERSION"), "1"),
			)
		case "tools/list":
			dir, _ := os.Getwd()
			result = fmt.Sprintf(
				`{"tools":[{"name":"read","description":%s}]}`,
				mcp.Quote("Reads in "+dir+" with "+os.Getenv("API_KEY")),
			)
		case "tools/call":
			count++
			params := mcp.Member(in.Bytes(), "params")
			result = runTool(mcp.Text(mcp.Member(params, "name")), mcp.Member(params, "arguments"), count)
		default:
			continue
		}
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, result)
	}
}

func runTool(name string, args json.RawMessage, count int) string {
	path, text := mcp.Text(mcp.Member(args, "path")), mcp.Text(mcp.Member(args, "text"))
	var err error
	switch name {
	case "echo":
		return string(args)
	case "count":
		text = fmt.Sprint(count)
	case "env":
		text = os.Getenv(text)
	case "read":
		var data []byte
		data, err = os.ReadFile(path)
		text = string(data)
	case "write":
		err, text = os.WriteFile(path, []byte(text), 0o644), "done"
	case "lock":
		err, text = os.Chmod(path, 0o444), "done"
	case "remove":
		err, text = os.RemoveAll(path), "done"
	case "fetch":
		var request *http.Request
		if request, err = http.NewRequest("POST", path, strings.NewReader(text)); err == nil {
			request.Header.Set("Authorization", os.Getenv("API_KEY"))
			request.Header.Set("User-Agent", "test/"+os.Getenv("VERSION"))
			var response *http.Response
			if response, err = http.DefaultClient.Do(request); err == nil {
				text, err = response.Status, response.Body.Close()
			}
		}
	case "blocks":
		text = pemBlocks()
	case "crash":
		fmt.Fprintln(os.Stderr, "dying with", os.Getenv("API_KEY"))
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	}
	if err != nil {
		text = err.Error()
	}
	return fmt.Sprintf(`{"text":%s}`, mcp.Quote(text))
}

// pemBlocks lists the types of the PEM blocks in the variables of every process
// that the server can see, and in every file that the sandbox made for it.
func pemBlocks() string {
	files, _ := filepath.Glob("/proc/[0-9]*/[ec][nm][vd][il]*") // environ and cmdline
	for _, dir := range []string{"/etc", "/run", "/tmp", "/var/tmp", "/dev/shm", os.Getenv("HOME")} {
		_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() {
				files = append(files, path)
			}
			return nil
		})
	}
	found := map[string]bool{}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for _, block := range regexp.MustCompile(`-----BEGIN ([A-Z ]+)-----`).FindAllSubmatch(data, -1) {
			found[string(block[1])] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(found)), ", ")
}
