// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLinks is how many symbolic links are followed before they count as a loop.
const maxLinks = 40

// Write puts what produce writes at path. Until it has succeeded, a file that
// was there stays as it is. That file's permissions, and a link to it, are kept.
// A device or a pipe, such as /dev/stdout, is written directly.
func Write(path string, produce func(io.Writer) error) error {
	return write(path, 0o666, produce)
}

// WriteBytes is Write for content at hand. A new file gets perm, less the umask.
func WriteBytes(path string, content []byte, perm fs.FileMode) error {
	return write(path, perm, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func write(path string, perm fs.FileMode, produce func(io.Writer) error) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(produce(file), file.Close())
	}
	if exists {
		perm = old.Mode().Perm()
	}
	d, err := start(path, perm)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := produce(d.file); err != nil {
		return err
	}
	if exists {
		_ = d.file.Chmod(perm) // the umask narrowed it; some file systems have no modes
	}
	if err := d.publish(); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Check finds out before a long run whether Write could start.
func Check(path string) error {
	old, err := os.Stat(path)
	if err == nil && old.IsDir() {
		return fmt.Errorf("writing %s: it is a directory", path)
	}
	if err == nil && !old.Mode().IsRegular() {
		return nil
	}
	d, err := start(path, 0o600)
	if err != nil {
		return err
	}
	d.discard()
	return nil
}

func start(path string, perm fs.FileMode) (*draft, error) {
	target, err := followLinks(path)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	d, err := newDraft(target, perm)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, errors.Unwrap(err))
	}
	return d, nil
}

// followLinks is filepath.EvalSymlinks for a file that need not exist yet.
func followLinks(path string) (string, error) {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			// Joining would clean the path, which is wrong if its folder is a link too.
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return "", errors.New("its symbolic links form a loop")
}
