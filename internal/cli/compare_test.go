package cli

import (
	"slices"
	"testing"
)

func TestAdviceRepeatsTheFlagsThatSayWhatIsMeasured(t *testing.T) {
	cmd := newCompareCommand(&app{})
	if err := cmd.ParseFlags([]string{"--measure-all", "--instructions", "--all", "--suite", "slow"}); err != nil {
		t.Fatal(err)
	}
	want := []string{"--suite", "slow", "--measure-all", "--instructions", "--", "-cpu=1"}
	if got := repeatedArguments(cmd, []string{"-cpu=1"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
