package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"touchstone/core/internal/workspace"
)

// obey is the watched server. It does what each line of its input says, and answers with a line.
func obey() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := append(strings.Fields(lines.Text()), "", "")
		answer, err := do(words[0], words[1], words[2])
		if err != nil {
			answer = "error: " + err.Error()
		}
		fmt.Println(strconv.Quote(answer))
	}
}

func do(action, a, b string) (string, error) {
	switch action {
	case "read":
		data, err := os.ReadFile(a)
		return string(data), err
	case "write":
		return "", os.WriteFile(a, []byte(b), 0o644)
	case "remove":
		return "", os.RemoveAll(a)
	case "mkdir":
		return "", os.MkdirAll(a, 0o755)
	case "lock":
		return "", os.Chmod(a, 0)
	case "link":
		return "", os.Symlink(a, b)
	case "env":
		return os.Getenv(a), nil
	case "run":
		return "", exec.Command(a, b).Run()
	case "tcp":
		return greeting(a)
	case "fastopen":
		return fastOpen(netip.MustParseAddrPort(a))
	case "udp":
		return exchange(a, b)
	case "serve":
		return "", serve(a, b)
	case "reserve": // far more than the limit, and long enough to be counted
		_, err := unix.Mmap(-1, 0, 1<<30, unix.PROT_READ|unix.PROT_WRITE,
			unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
		time.Sleep(10 * checkEvery)
		return "reserved", err
	case "flood":
		count, _ := strconv.Atoi(b)
		return "", flood(a, count)
	}
	return "", nil
}

func greeting(address string) (string, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	data, err := io.ReadAll(conn)
	return string(data), err
}

func fastOpen(to netip.AddrPort) (string, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	return "", unix.Sendto(
		fd, []byte("x"), unix.MSG_FASTOPEN, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())},
	)
}

// exchange sends a datagram, and waits for an answer only from a name server.
func exchange(address, payload string) (string, error) {
	conn, err := net.Dial("udp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if _, err := conn.Write([]byte(payload)); err != nil || !strings.HasSuffix(address, ":53") {
		return "", err
	}
	answer := make([]byte, 100)
	n, err := conn.Read(answer)
	return string(answer[:n]), err
}

var served net.PacketConn // kept from the garbage collector

func serve(network, address string) (err error) {
	if network == "udp" {
		served, err = net.ListenPacket(network, address)
		return err
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.WriteString(conn, "the server itself")
			_ = conn.Close()
		}
	}()
	return nil
}

// flood does something a fixed number of times, and then waits to be killed.
func flood(what string, count int) error {
	var err error
	for i := 0; i < count && err == nil; i++ {
		switch kind, dir, _ := strings.Cut(what, ":"); kind {
		case "programs":
			err = exec.Command("/bin/true").Run()
		case "ports":
			_, err = greeting(fmt.Sprint("192.0.2.1:", 2000+i))
		case "memory", "shared-memory":
			sharing := map[string]int{"memory": unix.MAP_PRIVATE, "shared-memory": unix.MAP_SHARED}[kind]
			_, err = unix.Mmap(-1, 0, 1<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_POPULATE|sharing)
		case "threads":
			go func() {
				runtime.LockOSThread()
				time.Sleep(time.Minute)
			}()
		case "files": // links are the quickest to make
			if i == 0 {
				err = os.WriteFile(dir+"/first", nil, 0o644)
			}
			err = errors.Join(err, os.Link(dir+"/first", fmt.Sprint(dir, "/", i)))
		case "megabytes":
			var f *os.File
			if f, err = os.Create(fmt.Sprint(dir, "/", i)); err == nil {
				err = errors.Join(unix.Fallocate(int(f.Fd()), 0, 0, 1<<20), f.Close())
			}
		}
	}
	if err == nil {
		time.Sleep(20 * time.Second)
	}
	return err
}

// recorder is a network that greets each connection with the address that was dialled, and gives every name the
// address 127.0.0.1.
type recorder struct {
	mu   sync.Mutex
	seen []string
}

func (r *recorder) note(what ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = append(r.seen, strings.TrimSpace(fmt.Sprintln(what...)))
}

func (r *recorder) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := r.seen
	r.seen = nil
	return seen
}

func (r *recorder) Dialled(to netip.AddrPort) { r.note("tcp", to) }

func (r *recorder) ServeConn(conn net.Conn) {
	_, _ = fmt.Fprint(conn, "stand-in at ", conn.LocalAddr())
	_ = conn.Close()
}

func (r *recorder) ServeDatagram(to netip.AddrPort, payload []byte) []byte {
	const header = 12
	if len(payload) <= header {
		r.note("udp", to, string(payload))
		return []byte("answer")
	}
	end := header + slices.Index(payload[header:], 0) + 5
	answer := slices.Concat(payload[:2], []byte{0x81, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, payload[header:end])
	if answer[end-3] == 1 { // a query for an IPv4 address
		answer[7] = 1
		answer = append(answer, 0xc0, header, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, 1)
	}
	return answer
}

// server is a running watched server.
type server struct {
	*Monitor
	t       testing.TB
	network *recorder
	in      io.Writer
	out     *bufio.Scanner
}

// watch starts a server, which is installed in the given folders.
func watch(t testing.TB, w Watch, code ...string) *server {
	t.Helper()
	needSandbox(t)
	scratch, err := workspace.NewWorkspace(workspace.Seed{{Path: "present"}})
	must(t, err)
	s := &server{t: t, network: &recorder{}}
	w.Network = s.network
	cmd, monitor, err := Watched(Spec{
		Args: []string{self(t), "obey"}, Env: []string{"PATH=/nowhere:/bin", "SSL_CERT_FILE=/its/own"},
		Dir: scratch.ConfinedPath(), Workspace: scratch, Readable: append(code, self(t)), Code: code,
	}, w)
	must(t, err)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	cmd.Stderr = os.Stderr
	must(t, inErr, outErr, cmd.Start())
	s.Monitor, s.in, s.out = monitor, in, bufio.NewScanner(out)
	limit, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	context.AfterFunc(limit, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		monitor.Close()
		_ = cmd.Wait()
		stop()
		must(t, scratch.Close())
	})
	s.do("start")
	return s
}

const died = "the server died"

func (s *server) ask(order string) string {
	_, _ = fmt.Fprintln(s.in, order)
	if !s.out.Scan() {
		return died
	}
	answer, _ := strconv.Unquote(s.out.Text())
	return answer
}

// do gives orders that must succeed.
func (s *server) do(orders ...string) {
	s.t.Helper()
	for _, order := range orders {
		if answer := s.ask(order); answer == died || strings.HasPrefix(answer, "error: ") {
			s.t.Fatalf("%s: %s", order, answer)
		}
	}
}
