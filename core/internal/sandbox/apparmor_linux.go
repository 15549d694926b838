package sandbox

import (
	"fmt"
	"os"
	"strings"

	"touchstone/core"
)

// appArmorSetting is 1 where AppArmor takes away the capabilities of a new user namespace, as on Ubuntu 24.04.
const (
	appArmorSetting     = "kernel.apparmor_restrict_unprivileged_userns"
	appArmorSettingFile = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
)

// explainRefusal returns the error for a sandbox that could not be built. It names AppArmor and the fix if the
// restriction in settingFile is on.
func explainRefusal(cause error, settingFile string) error {
	if value, _ := os.ReadFile(settingFile); strings.TrimSpace(string(value)) != "1" { // most kernels have no such file
		return unavailable(cause)
	}
	program, err := os.Executable()
	if err != nil {
		program = "PATH-OF-THIS-PROGRAM"
	}
	return core.WithRemedy(
		fmt.Errorf("the sandbox cannot be enforced here: AppArmor restricts user namespaces (%s is 1)\n%w",
			appArmorSetting, cause),
		fmt.Sprintf("on a CI runner, run `sudo sysctl -w %s=0`; to allow only this program, put "+
			"`abi <abi/4.0>, profile touchstone %q flags=(unconfined) { userns, }` in /etc/apparmor.d/touchstone "+
			"and run `sudo apparmor_parser -r /etc/apparmor.d/touchstone`", appArmorSetting, program))
}
