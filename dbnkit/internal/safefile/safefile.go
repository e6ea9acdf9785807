// Package safefile writes a file whole or not at all.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts what produce writes at path. Until it has succeeded, a file that
// was there stays as it is. That file's permissions, and a link to it, are kept.
// A device or a pipe, such as /dev/stdout, is written directly.
func Write(path string, produce func(io.Writer) error) error {
	old, err := os.Stat(path)
	switch {
	case err == nil && !old.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(produce(file), file.Close())
	case err == nil:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	draft, err := createBeside(path, mode)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := produce(draft); err != nil {
		return err
	}
	if old != nil {
		_ = draft.Chmod(mode) // the umask narrowed it; some file systems have no modes
	}
	if err = errors.Join(draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".dbnkit-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, errors.Unwrap(err))
	}
	return draft, nil
}

// Check finds out before a long run whether Write could start.
func Check(path string) error {
	switch old, err := os.Stat(path); {
	case err != nil:
	case old.IsDir():
		return fmt.Errorf("writing %s: it is a directory", path)
	case !old.Mode().IsRegular():
		return nil
	default:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	draft, err := createBeside(path, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}
