package jupyter

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

// killGroup ends the leader alone, and fails only when it has already gone.
func killGroup(leader *os.Process) { _ = leader.Kill() }
