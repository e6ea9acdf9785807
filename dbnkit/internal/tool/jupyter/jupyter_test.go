package jupyter

import (
	"os"
	"strings"
	"testing"
)

func TestOnlySignedMessagesAreRead(t *testing.T) {
	c := codec{session: "s", key: "secret"}
	_, frames, err := c.encode("status", map[string]any{"execution_state": "idle"})
	if err != nil {
		t.Fatal(err)
	}
	if message, err := c.decode(frames); err != nil || !message.isIdle() {
		t.Errorf("got %+v, %v", message, err)
	}
	if _, err := c.decode(frames[:4]); err == nil {
		t.Error("read an incomplete message")
	}
	frames[5] = []byte(`{"execution_state": "busy"}`)
	if _, err := c.decode(frames); err == nil {
		t.Error("read an altered message")
	}
}

func TestStartReportsAnEarlyDeath(t *testing.T) {
	if _, err := Start(t.Context(), os.Args[0], t.TempDir()); err == nil || !strings.Contains(err.Error(), "the kernel died (exit status 3)\nno kernel here") {
		t.Error(err)
	}
}

// TestMain plays a broken kernel when it is started as one.
func TestMain(m *testing.M) {
	if strings.HasSuffix(os.Args[len(os.Args)-1], "connection.json") {
		_, _ = os.Stderr.WriteString("no kernel here\n")
		os.Exit(3)
	}
	m.Run()
}
