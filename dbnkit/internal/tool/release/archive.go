package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"time"
)

// archive is one directory of files. It takes no owner, mode or time from the disk.
type archive struct {
	name     string
	modified time.Time
	files    []file
}

type file struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// add stores the file at path under name.
func (a *archive) add(name, path string, mode fs.FileMode) error {
	content, err := os.ReadFile(path)
	a.files = append(a.files, file{name, mode, content})
	return err
}

func (a *archive) tarball() ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	writer := tar.NewWriter(compressor)
	for _, f := range a.files {
		header := &tar.Header{Name: a.name + "/" + f.name, Mode: int64(f.mode), Size: int64(len(f.content)), ModTime: a.modified}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), compressor.Close())
	return out.Bytes(), err
}

func (a *archive) zip() ([]byte, error) {
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, f := range a.files {
		header := &zip.FileHeader{Name: a.name + "/" + f.name, Method: zip.Deflate, Modified: a.modified}
		header.SetMode(f.mode)
		entry, err := writer.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return out.Bytes(), err
}
