package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// channelFD is the launcher's end of its channel to the parent.
const channelFD = 3

// The kinds of message, and the descriptors that come with each.
const (
	sendFolder   = "folder"   // a view of the private folder at Path
	sendLayer    = "layer"    // a view of the layer at Path, and its upper folder
	sendDatagram = "datagram" // a UDP or raw socket
	sendReady    = "ready"    // the launcher's pidfd, the root folder and the seccomp listener
	sendStart    = "start"    // from the parent: start the server
	sendSocket   = "socket"   // from the parent: make a socket of Family and Type; from the launcher: that socket
)

// message is what the launcher of a watched server and its parent tell each other.
type message struct {
	Kind         string
	Path         string
	Family, Type int
	Error        string
}

// channel is one end of a pair of sockets that keep messages apart.
type channel struct{ conn *net.UnixConn }

// openChannel wraps the Unix socket fd as a channel between the launcher and its parent, and takes ownership of it.
func openChannel(fd int) (channel, error) {
	file := os.NewFile(uintptr(fd), "channel")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return channel{}, err
	}
	return channel{conn.(*net.UnixConn)}, nil
}

// send hands over the descriptors, and closes them here.
func (c channel) send(m message, fds ...int) error {
	defer closeAll(fds)
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	_, _, err = c.conn.WriteMsgUnix(data, rights, nil)
	return err
}

// receive returns the next message, or the error that it carries. The caller closes the descriptors.
func (c channel) receive() (m message, fds []int, err error) {
	data, control := make([]byte, 4*unix.PathMax), make([]byte, 64)
	size, controlSize, flags, _, err := c.conn.ReadMsgUnix(data, control)
	if err != nil {
		return m, nil, err
	}
	if parts, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(parts) > 0 {
		fds, _ = unix.ParseUnixRights(&parts[0])
	}
	switch err = json.Unmarshal(data[:size], &m); {
	case size == 0:
		err = io.EOF
	case flags&unix.MSG_CTRUNC != 0:
		err = unix.EMFILE
	case m.Error != "":
		err = errors.New(m.Error)
	}
	if err != nil {
		closeAll(fds)
		return m, nil, err
	}
	return m, fds, nil
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
