package lab_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// server is a JupyterLab on loopback with the examples, the kernel, and none of the user's settings.
type server struct {
	*testing.T
	root, url, token string
}

func startServer(t *testing.T) server {
	home := t.TempDir()
	s := server{T: t, root: filepath.Join(home, "examples"), token: rand.Text()}
	program, err := exec.LookPath("jupyter-lab")
	if err != nil {
		t.Fatalf("%v: get it with `conda install -c conda-forge jupyterlab`", err)
	}
	env := append(os.Environ(), "JUPYTER_TOKEN="+s.token)
	for _, name := range []string{"JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"} {
		env = append(env, name+"="+filepath.Join(home, name))
	}
	for _, args := range [][]string{{"kernel", "install"}, {"new", s.root}} {
		cmd := exec.Command("../../../bin/dbnkit", args...)
		cmd.Env = env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
		}
	}
	for name, content := range settings {
		path := filepath.Join(home, "JUPYTERLAB_SETTINGS_DIR", "@jupyterlab", name+".jupyterlab-settings")
		s.must(os.MkdirAll(filepath.Dir(path), 0o755))
		s.must(os.WriteFile(path, []byte(content), 0o644))
	}

	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), program, "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser",
		// These three would reach for the network.
		"--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly", s.root)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, &log, &log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	s.must(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // it ends by the signal
		if t.Failed() {
			t.Log("the server's log:\n" + log.String())
		}
	})
	s.url = s.awaitURL(filepath.Join(home, "JUPYTER_RUNTIME_DIR"))
	return s
}

var settings = map[string]string{
	"notebook-extension/tracker":      `{"windowingMode": "none"}`, // keeps every cell in the page
	"apputils-extension/notification": `{"fetchNews": "false", "checkForUpdates": false}`,
}

// awaitURL reads the server's address from the file that it writes once it has a port.
func (s server) awaitURL(runtimeDir string) string {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		files, _ := filepath.Glob(filepath.Join(runtimeDir, "jpserver-*.json"))
		for _, file := range files {
			var info struct{ URL string }
			if text, err := os.ReadFile(file); err == nil && json.Unmarshal(text, &info) == nil {
				return info.URL
			}
		}
	}
	s.Fatal("JupyterLab did not start")
	return ""
}

// address returns the URL of a page, with no memory of earlier tabs.
func (s server) address(path string) string { return s.url + path + "?reset&token=" + s.token }

func (s server) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}
