package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed peers
var scripts embed.FS

// python returns the peer that is the given function of peers/<script>.py. Its
// argument has an attribute for each input; peers/harness.py says the rest.
func python(name, script, function string, inputs map[string]any) peer {
	return peer{name, func() (timing, error) {
		return runScript(*interpreter, "harness.py", inputs, script, function)
	}}
}

// runScript gives a script in peers its inputs as JSON, and reads a timing from the last line that it prints.
func runScript(program, script string, inputs map[string]any, args ...string) (result timing, err error) {
	if _, err := exec.LookPath(program); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return timing{Missing: program}, nil
	}
	dir, err := os.MkdirTemp("", "dbnkit-bench")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	text, err := json.Marshal(inputs)
	if err = errors.Join(err, os.CopyFS(dir, scripts)); err != nil {
		return result, err
	}
	var messages bytes.Buffer
	command := exec.Command(program, append([]string{filepath.Join(dir, "peers", script)}, args...)...)
	command.Stdin, command.Stderr = bytes.NewReader(text), &messages
	output, err := command.Output()
	if err != nil {
		return result, fmt.Errorf("%w\n%s", err, &messages)
	}
	output = bytes.TrimSpace(output)
	err = json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &result)
	return result, err
}
