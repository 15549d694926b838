package storage

import (
	"encoding/binary"
	"hash/fnv"
	"io"
	"os"
	"slices"
)

// This file checks the parts of bbolt's file that bbolt does not check. It
// would silently fall back to the commit before, recurse for ever on a
// page that points to its parent, and write over pages wrongly listed as free.

const (
	boltMagic   = 0xED0CDAED
	pageHeader  = 16
	metaSize    = 64
	branchPage  = 0x01
	leafPage    = 0x02
	freePage    = 0x10
	branchEntry = 16
	// longFreelist in place of a count says that the count comes first in the list.
	longFreelist = 0xFFFF
)

var native = binary.NativeEndian

// header is what a bbolt meta page says.
type header struct {
	pageSize, root, freelist, pages, commit uint64
}

// readHeader returns the newer of the file's two meta pages, if both are whole
// and the file is as long as they say.
func readHeader(f *os.File) (header, error) {
	info, err := f.Stat()
	if err != nil {
		return header{}, err
	}
	if info.Size() == 0 {
		return header{}, errBlank
	}
	h, marked, whole := readMeta(f, 0)
	if !whole {
		if _, second, _ := readMeta(f, int64(os.Getpagesize())); !marked && !second {
			return h, errForeign
		}
		return h, damaged("its first page fails its checksum")
	}
	other, _, whole := readMeta(f, int64(h.pageSize))
	if whole && other.commit > h.commit {
		h = other
	}
	if want := h.pages * h.pageSize; uint64(info.Size()) < want {
		return h, damaged("it is cut short: %d bytes of at least %d", info.Size(), want)
	}
	if !whole {
		return h, damaged("its second page fails its checksum")
	}
	return h, nil
}

// readMeta reads the meta page at offset. marked says that it has bbolt's magic number, and whole that its checksum is
// right too.
func readMeta(f *os.File, offset int64) (h header, marked, whole bool) {
	var m [metaSize]byte
	_, _ = f.ReadAt(m[:], offset+pageHeader) // what cannot be read fails the checksum
	sum := fnv.New64a()
	sum.Write(m[:56])
	h = header{
		uint64(native.Uint32(m[8:])), native.Uint64(m[16:]), native.Uint64(m[32:]), native.Uint64(m[40:]),
		native.Uint64(m[48:]),
	}
	marked = native.Uint32(m[:]) == boltMagic
	return h, marked, marked && sum.Sum64() == native.Uint64(m[56:])
}

// pageWalk visits the branch pages of a file. It reads few leaves, so it stays
// quick on a large store.
type pageWalk struct {
	header
	file *os.File
	used map[uint64]bool
}

type page struct {
	flags, count int
	overflow     uint64
}

// checkPages makes sure that no page is used twice, or is both used and free.
func (t *txn) checkPages() error {
	w := pageWalk{t.header, t.file, map[uint64]bool{}}
	if err := w.checkTree(w.root); err != nil {
		return err
	}
	for tb := range tableCount {
		b, err := t.bucket(tb)
		if err != nil {
			return err
		}
		// A small table has no page of its own.
		if root := uint64(b.Root()); root != 0 {
			if err := w.checkTree(root); err != nil {
				return err
			}
		}
	}
	return w.checkFreeList()
}

// markUsed records a page as in use. It fails if the page is out of range or already used.
func (w pageWalk) markUsed(id uint64) error {
	if id < 2 || id >= w.pages || w.used[id] {
		return damaged("a page points to page %d, which it cannot own", id)
	}
	w.used[id] = true
	return nil
}

// readPage reads the header of a bbolt page, and checks its id and its extent.
func (w pageWalk) readPage(id uint64) (page, error) {
	var b [pageHeader]byte
	if _, err := w.file.ReadAt(b[:], int64(id*w.pageSize)); err != nil {
		return page{}, err
	}
	p := page{int(native.Uint16(b[8:])), int(native.Uint16(b[10:])), uint64(native.Uint32(b[12:]))}
	if native.Uint64(b[:]) != id || id+p.overflow >= w.pages {
		return p, damaged("page %d has a wrong header", id)
	}
	return p, nil
}

// content returns the first size bytes after a page's header.
func (w pageWalk) content(id uint64, p page, size uint64) ([]byte, error) {
	if size > (p.overflow+1)*w.pageSize-pageHeader {
		return nil, damaged("page %d counts more than it can hold", id)
	}
	b := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(w.file, int64(id*w.pageSize+pageHeader), int64(size)), b)
	return b, err
}

// checkTree checks the branch pages under root, level by level. All leaves are equally deep, so the first one ends the
// walk.
func (w pageWalk) checkTree(root uint64) error {
	for level := []uint64{root}; ; {
		var below []uint64
		for _, id := range level {
			if err := w.markUsed(id); err != nil {
				return err
			}
		}
		for i, id := range level {
			p, err := w.readPage(id)
			switch {
			case err != nil:
				return err
			case p.flags == leafPage && i == 0:
				return nil
			case p.flags != branchPage || p.count == 0:
				return damaged("page %d is of the wrong kind", id)
			}
			entries, err := w.content(id, p, uint64(p.count*branchEntry))
			if err != nil {
				return err
			}
			for entry := range slices.Chunk(entries, branchEntry) {
				below = append(below, native.Uint64(entry[8:]))
			}
		}
		level = below
	}
}

// checkFreeList makes sure that no page on the free list is in use.
func (w pageWalk) checkFreeList() error {
	ids, err := w.freeIDs()
	if err != nil {
		return err
	}
	previous := uint64(1)
	for entry := range slices.Chunk(ids, 8) {
		id := native.Uint64(entry)
		if id <= previous || id >= w.pages || w.used[id] {
			return damaged("page %d is wrongly listed as free", id)
		}
		// The page in use before a gap must end where the gap begins.
		owner := id - 1
		for owner > previous && !w.used[owner] {
			owner--
		}
		if owner > previous {
			if p, err := w.readPage(owner); err != nil || owner+p.overflow != id-1 {
				return damaged("page %d is wrongly listed as free", id)
			}
		}
		previous = id
	}
	return nil
}

// freeIDs returns the free list, as 8 bytes for each page.
func (w pageWalk) freeIDs() ([]byte, error) {
	if err := w.markUsed(w.freelist); err != nil {
		return nil, err
	}
	p, err := w.readPage(w.freelist)
	switch {
	case err != nil:
		return nil, err
	case p.flags != freePage:
		return nil, damaged("the list of free pages is missing")
	case p.count != longFreelist:
		return w.content(w.freelist, p, uint64(p.count)*8)
	}
	count, err := w.content(w.freelist, p, 8)
	if err != nil {
		return nil, err
	}
	ids, err := w.content(w.freelist, p, (min(native.Uint64(count), w.pages)+1)*8)
	if err != nil {
		return nil, err
	}
	return ids[8:], nil
}
