package jupyter

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/renameio/v2/maybe"
)

// Spec is what Jupyter and a notebook's metadata know of a kernel.
type Spec struct {
	DisplayName string `json:"display_name"`
	Language    string `json:"language"`
	Name        string `json:"name"`
}

// Dir returns the directory in which Jupyter looks for this user's kernel of that name.
func (s Spec) Dir() (string, error) {
	data, err := dataDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(data, "kernels", s.Name))
}

// Install registers the kernel with Jupyter for this user. It copies program
// into Dir, so the original may be deleted or rebuilt.
func (s Spec) Install(program string) error {
	binary, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	dir, err := s.Dir()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	installed := filepath.Join(dir, filepath.Base(program))
	if err := maybe.WriteFile(installed, binary, 0o755); err != nil {
		return err
	}
	spec, err := json.MarshalIndent(map[string]any{
		"argv":         []string{installed, "{connection_file}"},
		"display_name": s.DisplayName,
		"language":     s.Language,
	}, "", " ")
	if err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(dir, "kernel.json"), append(spec, '\n'), 0o644)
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
