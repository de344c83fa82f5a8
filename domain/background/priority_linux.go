package background

import "syscall"

// extraNiceness gives a thread about a tenth of the share of the others.
const extraNiceness = 10

// lowerThreadPriority ignores errors, since the thread can do its work all the same.
func lowerThreadPriority() {
	thread := syscall.Gettid()
	if thread == syscall.Getpid() {
		return // ps would show the first thread's niceness as that of the process
	}
	if priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, thread); err == nil {
		niceness := 20 - priority // as the system call encodes it
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, thread, niceness+extraNiceness)
	}
}
