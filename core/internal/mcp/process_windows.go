package mcp

import (
	"fmt"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processTree is a server's process with everything that it starts. Windows kills
// a job's processes when its last handle closes, however this process dies.
type processTree struct{ job windows.Handle }

// startProcessTree starts cmd in a job object, so that its processes are killed when the job is closed.
func startProcessTree(cmd *exec.Cmd) (*processTree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	t := &processTree{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err = t.addToJob(cmd.Process.Pid); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		t.kill()
		return nil, err
	}
	return t, nil
}

func (t *processTree) addToJob(pid int) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	return windows.AssignProcessToJobObject(t.job, process)
}

// findDescendants has nothing to do: no descendant leaves the job.
func (t *processTree) findDescendants() {}

// terminate ends every process in the job.
func (t *processTree) terminate() { _ = windows.TerminateJobObject(t.job, 1) }

// kill closes the job, which ends the processes that are still in it.
func (t *processTree) kill() { _ = windows.CloseHandle(t.job) }
