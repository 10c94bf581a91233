package cli

import (
	"errors"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/bench/machine"
)

// namedValues is a flag that is given as name=value, any number of times.
type namedValues map[string]string

func (v namedValues) String() string { return "" }
func (v namedValues) Type() string   { return "name=value" }

func (v namedValues) Set(pair string) error {
	name, value, ok := strings.Cut(pair, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !ok || name == "" {
		return errors.New("write it as name=value")
	}
	if earlier, given := v[name]; given && earlier != value {
		return errors.New("it already has the value " + earlier)
	}
	v[name] = value
	return nil
}

// labelFlag adds --label to a command that records runs.
func labelFlag(cmd *cobra.Command) namedValues {
	labels := namedValues{}
	cmd.Flags().Var(labels, "label",
		"a label of the configuration, such as pool=ampere; each configuration has its own history")
	return labels
}

// here is this machine's OS and architecture with the labels, which may override them.
func (v namedValues) here() bench.Config {
	this := machine.This()
	return v.over(bench.NewConfig(map[string]string{bench.LabelOS: this.OS, bench.LabelArch: this.Arch}))
}

// over sets the labels on a configuration; an empty value removes one.
func (v namedValues) over(config bench.Config) bench.Config {
	labels := config.Labels()
	maps.Copy(labels, v)
	return bench.NewConfig(labels)
}
