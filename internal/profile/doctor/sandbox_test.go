package doctor

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAppArmorIsBlamedOnlyWhereItRestricts(t *testing.T) {
	for setting, blamed := range map[string]bool{"1\n": true, "0\n": false} {
		root := fstest.MapFS{"proc/sys/kernel/apparmor_restrict_unprivileged_userns": {Data: []byte(setting)}}
		check := sandboxCheck(root, errors.New("bwrap: setting up uid map: Permission denied"))
		if check.Status != Warning || strings.Contains(check.Fix, "apparmor_parser") != blamed {
			t.Errorf("with %q: %+v", setting, check)
		}
		if check := sandboxCheck(root, nil); check.Status != OK {
			t.Errorf("a sandbox that works: %+v", check)
		}
	}
}
