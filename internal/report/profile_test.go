package report

import (
	"fmt"
	"strings"
	"testing"

	"stepwatch/internal/profile"
)

func TestLongFunctionNamesKeepTheirEndsInTables(t *testing.T) {
	name := "<map::Map<" + strings.Repeat("Spanned<é>, ", 40) + ">>::entry"
	d := &profile.Difference{Base: 1, Head: 2, Functions: []profile.FunctionChange{{Name: name, Base: 1, Head: 2, Change: 1}}}
	shown := fmt.Sprint(ProfileSummary(d).Blocks)
	if strings.Contains(shown, name) || !strings.Contains(shown, "<map::Map<") || !strings.Contains(shown, ">>::entry") {
		t.Error(shown)
	}
}
