package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// draft is a file beside its target. Where the system allows, it has no name
// until it is complete, so a killed run leaves nothing behind. Elsewhere its name
// is in plain view and says what it is.
type draft struct {
	file         *os.File
	name, target string
	unnamed      bool
}

func newDraft(target string, perm fs.FileMode) (*draft, error) {
	folder, _ := filepath.Split(target)
	d := &draft{name: folder + "dbnkit-" + rand.Text() + ".unfinished", target: target}
	var err error
	d.file, err = createUnnamed(folder+".", perm)
	d.unnamed = err == nil
	if !d.unnamed {
		d.file, err = os.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	}
	return d, err
}

// publish puts the draft in the place of its target.
func (d *draft) publish() error {
	err := d.file.Sync()
	if err == nil && d.unnamed {
		err = link(d.file, d.name)
	}
	if err := errors.Join(err, d.file.Close()); err != nil {
		return err
	}
	return os.Rename(d.name, d.target)
}

// discard removes a draft that was not published.
func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.name)
}
