package sandbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"touchstone/core/internal/paths"
)

// This file holds the steps that the launcher takes only for a watched server.

// installAuthority writes the stand-in network's CA certificate into the sandbox, and mounts it over each known CA
// bundle.
func (l launcher) installAuthority() error {
	if l.Watch == nil || l.Watch.Serving {
		return nil
	}
	errs := []error{
		os.Mkdir(newRoot+trustFolder, dirMode), os.WriteFile(newRoot+trustFile, l.Watch.Authority, fileMode),
	}
	for _, file := range l.Watch.Bundles {
		if paths.IsFile(newRoot + file) {
			errs = append(errs, bind(newRoot+trustFile, newRoot+file, unix.MOUNT_ATTR_RDONLY))
		}
	}
	return errors.Join(errs...)
}

// startWatching installs the notification filter, sends its listener to the parent, and waits until the parent is
// watching.
func (l launcher) startWatching() error {
	if l.Watch == nil {
		return nil
	}
	self, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return err
	}
	root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	listener, err := notifyCalls(l.Watch.NoteMissing)
	if err != nil {
		return err
	}
	if err := l.parent.send(message{Kind: sendReady}, self, root, listener); err != nil {
		return err
	}
	if _, _, err := l.parent.receive(); err != nil {
		return err
	}
	go l.serveSockets()
	return nil
}

// serveSockets makes sockets in the server's network for the parent, which cannot enter it. Once the parent has stopped
// watching, it ends the launcher, and so the server.
func (l launcher) serveSockets() {
	for {
		m, _, err := l.parent.receive()
		if err != nil {
			os.Exit(exitLauncher)
		}
		// A failure to send shows in the next receive.
		if fd, err := unix.Socket(m.Family, m.Type|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0); err != nil {
			_ = l.parent.send(message{Error: err.Error()})
		} else {
			_ = l.parent.send(message{Kind: sendSocket}, fd)
		}
	}
}
