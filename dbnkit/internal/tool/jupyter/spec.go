package jupyter

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/dbnkit/dbn/internal/atomicfile"
)

// Spec is what Jupyter and a notebook's metadata know of a kernel.
type Spec struct {
	DisplayName string `json:"display_name"`
	Language    string `json:"language"`
	Name        string `json:"name"`
}

// Origin says how an installed kernel was made.
type Origin struct {
	Version string   `json:"version"`
	With    []string `json:"with,omitempty"`
}

// specFile is the content of kernel.json.
type specFile struct {
	Argv        []string `json:"argv"`
	DisplayName string   `json:"display_name"`
	Language    string   `json:"language"`
	Metadata    struct {
		Origin Origin `json:"dbnkit"`
	} `json:"metadata"`
}

// path returns the file in which Jupyter looks for this user's kernel of that name.
func (s Spec) path() (string, error) {
	data, err := dataDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(data, "kernels", s.Name, "kernel.json"))
}

// Install registers the kernel with Jupyter for this user. It registers and
// returns a copy of program, so the original may be deleted or rebuilt.
func (s Spec) Install(program string, origin Origin) (string, error) {
	binary, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	path, err := s.path()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	installed := filepath.Join(filepath.Dir(path), filepath.Base(program))
	if err := atomicfile.WriteBytes(installed, binary, 0o755); err != nil {
		return "", err
	}
	file := specFile{Argv: []string{installed, "{connection_file}"}, DisplayName: s.DisplayName, Language: s.Language}
	file.Metadata.Origin = origin
	text, err := json.MarshalIndent(file, "", " ")
	if err != nil {
		return "", err
	}
	return installed, atomicfile.WriteBytes(path, append(text, '\n'), 0o644)
}

// Installed returns the program and the origin that Install registered.
func (s Spec) Installed() (program string, origin Origin, err error) {
	path, err := s.path()
	if err != nil {
		return "", origin, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", origin, err
	}
	var file specFile
	if json.Unmarshal(text, &file) != nil || len(file.Argv) == 0 {
		return "", origin, fmt.Errorf("%s is damaged", path)
	}
	program, err = exec.LookPath(file.Argv[0])
	return program, file.Metadata.Origin, err
}

// dataDir follows the rule of `jupyter --data-dir`.
func dataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		appData, err := os.UserConfigDir()
		return filepath.Join(appData, "jupyter"), err
	case "darwin":
		home, err := os.UserHomeDir()
		return filepath.Join(home, "Library", "Jupyter"), err
	}
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		return filepath.Join(data, "jupyter"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "jupyter"), err
}
