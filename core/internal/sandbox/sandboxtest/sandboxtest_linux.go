package sandboxtest

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Main runs the tests. If the test binary was started as "try ACTION OBJECT", it does that one thing instead, and
// prints "done" or the error.
func Main(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "try" {
		os.Exit(m.Run())
	}
	if err := try(os.Args[2], os.Args[3]); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("done")
}

// try does one thing as the server.
func try(action, object string) error {
	switch action {
	case "read":
		data, err := os.ReadFile(object)
		if err == nil && len(data) == 0 {
			err = io.EOF
		}
		return err
	case "write":
		return os.WriteFile(object, []byte("written"), 0o644)
	case "chmod":
		return os.Chmod(object, 0o700)
	case "signal":
		pid, _ := strconv.Atoi(object)
		return syscall.Kill(pid, 0)
	case "serve":
		network, address, _ := strings.Cut(object, " ")
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		action, object = network, listener.Addr().String()
	}
	_, err := net.Dial(action, object)
	return err
}

// Self returns the path of the test binary.
func Self(t testing.TB) string {
	t.Helper()
	file, err := os.Executable()
	Must(t, err)
	return file
}

// Listen listens until the test ends, and returns the address.
func Listen(t *testing.T, network, address string) string {
	t.Helper()
	listener, err := net.Listen(network, address)
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

// ShortTempDir returns a folder in which the path of a socket is not too long.
func ShortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "t")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Must ends the test at the first error.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Put writes an executable file under dir, and returns its path.
func Put(t testing.TB, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755))
	return file
}
