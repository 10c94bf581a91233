package doctor

import (
	"io/fs"
	"runtime"
	"strings"
)

// allowBubblewrap gives bubblewrap alone the user namespaces that Ubuntu withholds since 24.04.
const allowBubblewrap = `echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | ` +
	`sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`

// Sandbox explains why a worker could not confine a job here, given the sandbox's own refusal or nil.
func Sandbox(refusal error) Check { return sandboxCheck(rootFolder(), refusal) }

func sandboxCheck(root fs.FS, refusal error) Check {
	check := Check{Topic: Workers, Name: "sandbox", Status: OK, Finding: "works"}
	if refusal == nil {
		return check
	}
	check.Status, check.Finding = Warning, "a worker refuses untrusted jobs, since "+refusal.Error()
	restricted, _ := fs.ReadFile(root, "proc/sys/kernel/apparmor_restrict_unprivileged_userns")
	switch {
	case strings.TrimSpace(string(restricted)) == "1":
		check.Finding += "; AppArmor restricts user namespaces"
		check.Fix = "with bubblewrap installed: " + allowBubblewrap
	case runtime.GOOS == "linux":
		check.Fix = "install bubblewrap, and allow unprivileged user namespaces"
	}
	return check
}
