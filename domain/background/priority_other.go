//go:build !linux

package background

// lowerThreadPriority does nothing, since elsewhere a niceness belongs to the whole process.
func lowerThreadPriority() {}
