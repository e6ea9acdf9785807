package jupyter

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const loopback = "127.0.0.1"

// process is a running kernel program.
type process struct {
	cmd     *exec.Cmd
	scratch string         // holds the connection file and the kernel's log
	ports   map[string]int // by channel name
	exited  chan struct{}
}

// launch starts program in dir, listening on loopback for messages signed with key.
func launch(program, dir, key string, env []string) (p *process, err error) {
	p = &process{exited: make(chan struct{})}
	if program, err = filepath.Abs(program); err != nil {
		return nil, err
	}
	if p.ports, err = freePorts("shell", "iopub", "stdin", "control", "hb"); err != nil {
		return nil, err
	}
	if p.scratch, err = os.MkdirTemp("", "dbnkit-run-"); err != nil {
		return nil, err
	}
	if err := p.start(program, dir, key, env); err != nil {
		_ = os.RemoveAll(p.scratch)
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // death reads the status
		close(p.exited)
	}()
	return p, nil
}

func (p *process) start(program, dir, key string, env []string) error {
	connection := map[string]any{"transport": "tcp", "ip": loopback, "signature_scheme": "hmac-sha256", "key": key}
	for channel, port := range p.ports {
		connection[channel+"_port"] = port
	}
	encoded, err := json.Marshal(connection)
	if err != nil {
		return err
	}
	connectionFile := filepath.Join(p.scratch, "connection.json")
	if err := os.WriteFile(connectionFile, encoded, 0o600); err != nil {
		return err
	}
	log, err := os.Create(p.logFile())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	p.cmd = exec.Command(program, connectionFile)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, log, log
	p.cmd.Env = append(p.cmd.Environ(), fmt.Sprint("JPY_PARENT_PID=", os.Getpid()))
	p.cmd.Env = append(p.cmd.Env, env...)
	p.cmd.SysProcAttr = ownGroup()
	return p.cmd.Start()
}

// freePorts holds every port open until all are chosen, so that they differ.
func freePorts(channels ...string) (map[string]int, error) {
	ports := map[string]int{}
	for _, channel := range channels {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports[channel] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

func (p *process) logFile() string { return filepath.Join(p.scratch, "kernel.log") }

func (p *process) address(channel string) string {
	return fmt.Sprintf("tcp://%s:%d", loopback, p.ports[channel])
}

// death describes the exit of the process, with the start of what it logged.
func (p *process) death() error {
	const maxLines = 12
	log, _ := os.ReadFile(p.logFile()) // the status is worth reporting without it
	lines := strings.Split(string(log), "\n")
	said := strings.TrimRight("\n"+strings.Join(lines[:min(len(lines), maxLines)], "\n"), "\n")
	return fmt.Errorf("the kernel died (%s)%s", p.cmd.ProcessState, said)
}

// explain prefers the death of the process to the broken connection that precedes it.
func (p *process) explain(err error) error {
	select {
	case <-p.exited:
		return p.death()
	case <-time.After(time.Second):
		return fmt.Errorf("lost the kernel: %w", err)
	}
}

// stop ends the process and those it started, and waits for it.
func (p *process) stop() {
	killGroup(p.cmd.Process)
	<-p.exited
	_ = os.RemoveAll(p.scratch)
}
