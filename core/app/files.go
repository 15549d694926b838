package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// writeAndClose writes and closes a new file, and removes it if that fails.
func writeAndClose(file *os.File, data []byte) error {
	_, err := file.Write(data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
	}
	return err
}

// replaceFile writes a file whole or not at all.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	return replaceFileIf(path, data, mode, func(string) error { return nil })
}

// replaceFileIf is replaceFile with a last step, which is given the new file before it takes its place.
func replaceFileIf(path string, data []byte, mode fs.FileMode, ready func(partial string) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	partial := filepath.Join(filepath.Dir(path), fmt.Sprintf(".partial-%x", drawSeed(nil)))
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := writeAndClose(file, data); err != nil {
		return err
	}
	if err = ready(partial); err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // the first error is the one to report
	}
	return err
}

// withoutPath drops the name of a temporary file from its error.
func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	if inner, ok := errors.AsType[*os.LinkError](err); ok {
		return inner.Err
	}
	return err
}
