package workspace

import (
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// writeEvents are raised by every change but a write to mapped memory.
const writeEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF

// notifier is an inotify queue that is read on demand. The kernel bounds its length.
type notifier struct {
	fd     int
	buffer [4096]byte
}

func newNotifier() (*notifier, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("watching files (see fs.inotify.max_user_instances): %w", err)
	}
	return &notifier{fd: fd}, nil
}

// add watches a path, without following it if it is a link, and returns the number that its events carry.
func (n *notifier) add(path string, events uint32) (int, error) {
	return unix.InotifyAddWatch(n.fd, path, events|unix.IN_DONT_FOLLOW)
}

// drain passes on the waiting events. Where some are lost or left unread, it passes on IN_Q_OVERFLOW.
func (n *notifier) drain(event func(watch int, mask uint32)) {
	const maxReads = 256 // a server may raise events as fast as they are read
	for range maxReads {
		size, err := unix.Read(n.fd, n.buffer[:])
		if errors.Is(err, unix.EAGAIN) {
			return
		}
		if err != nil {
			break
		}
		for rest, order := n.buffer[:size], binary.NativeEndian; len(rest) > 0; {
			event(int(int32(order.Uint32(rest))), order.Uint32(rest[4:]))
			rest = rest[unix.SizeofInotifyEvent+order.Uint32(rest[12:]):]
		}
	}
	event(-1, unix.IN_Q_OVERFLOW)
}

// close closes the inotify descriptor in the background, since the kernel takes milliseconds to release watches.
func (n *notifier) close() { go unix.Close(n.fd) }

// changeDetector tells whether any of some paths may have changed. Without inotify it always reports a change.
type changeDetector struct {
	queue  *notifier
	broken bool
}

// watch adds a path. Opening a file counts as a change, since it could then be mapped and written without another
// event.
func (t *changeDetector) watch(path string) {
	var err error
	if t.queue == nil && !t.broken {
		t.queue, err = newNotifier()
	}
	if t.queue != nil {
		_, err = t.queue.add(path, writeEvents|unix.IN_OPEN)
	}
	t.broken = t.broken || err != nil && !errors.Is(err, unix.ENOENT) // the watch on its folder reports a removal
}

// changed reports whether a watched path may have changed since it was last called.
func (t *changeDetector) changed() bool {
	if t.queue == nil || t.broken {
		return true
	}
	changed := false
	t.queue.drain(func(_ int, mask uint32) { changed = changed || mask != unix.IN_OPEN|unix.IN_ISDIR })
	return changed
}

func (t *changeDetector) close() {
	if t.queue != nil {
		t.queue.close()
	}
	*t = changeDetector{broken: true}
}
