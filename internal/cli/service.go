package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
	"stepwatch/internal/measure/service"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
)

type serviceFlags struct {
	given                    config.Service
	warmup                   time.Duration
	baseCommand, headCommand string
	modes                    []string
	rules                    *policyFlags
	experiment               experimentOptions
	format                   string
}

func newServiceCommand(a *app) *cobra.Command {
	f := &serviceFlags{}
	cmd := &cobra.Command{
		Use:   "service [BASE [HEAD]]",
		Short: "Compare a service's size, start-up, memory and latency",
		Long: `Service starts base and head in turn, many times, and puts each under a steady
load. The sides are two revisions (by default the merge base and the working
tree), two settings in the [service] section of stepwatch.toml, or two commands.
In commands and addresses, {port} stands for a free port.`,
		Example: `  stepwatch service v1.4.0 main
  stepwatch service --mode jvm --iterations 20 --format html > overhead.html
  stepwatch service --url 'http://127.0.0.1:{port}/' \
      --base-cmd 'java -jar app.jar {port}' \
      --head-cmd 'java -XX:NativeMemoryTracking=detail -jar app.jar {port}'
  stepwatch service --load 'wrk --latency -d 5s {url}'`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.studyService(cmd, f, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.baseCommand, "base-cmd", "", "`command` that starts the base here, with no build")
	flags.StringVar(&f.headCommand, "head-cmd", "", "`command` that starts the head")
	flags.StringVar(&f.given.URL, "url", "", "`address` to put under load")
	flags.StringVar(&f.given.Ready, "ready", "", "`address` or path to poll after the start (default: the URL)")
	flags.StringSliceVar(&f.modes, "mode", nil, "study only the modes of these `names`")
	flags.IntVar(&f.given.Iterations, "iterations", 0, "how often to start each side (default 10)")
	flags.IntVar(&f.given.Rate, "rate", 0, "requests a second (default 200)")
	flags.DurationVar(&f.given.Duration.Duration, "duration", 0, "how long each measured load lasts (default 5s)")
	flags.DurationVar(&f.warmup, "warmup", service.DefaultWarmup, "how long the unmeasured load before it lasts")
	flags.DurationVar(&f.given.StartTimeout.Duration, "start-timeout", 0,
		"how long the service may take to get ready (default 1m)")
	flags.StringVar(&f.given.Load, "load", "", "your own wrk, k6, vegeta or Hyperfoil `command`, with {url}")
	flags.DurationVar(&f.experiment.timeout, "timeout", 0,
		"end everything after this long, and print what was measured")
	flags.BoolVarP(&f.experiment.verbose, "verbose", "v", false, "show the output of builds")
	f.rules = gateFlags(cmd, string(policy.OnRegression))
	formatFlag(cmd, &f.format)
	return cmd
}

// over lays the flags over the settings.
func (f *serviceFlags) over(s config.Service, cmd *cobra.Command) config.Service {
	s.URL, s.Ready, s.Load = cmp.Or(f.given.URL, s.URL), cmp.Or(f.given.Ready, s.Ready), cmp.Or(f.given.Load, s.Load)
	s.Iterations, s.Rate = cmp.Or(f.given.Iterations, s.Iterations), cmp.Or(f.given.Rate, s.Rate)
	s.Duration, s.StartTimeout = cmp.Or(f.given.Duration, s.Duration), cmp.Or(f.given.StartTimeout, s.StartTimeout)
	if cmd.Flags().Changed("warmup") {
		s.Warmup = &config.Duration{Duration: f.warmup}
	}
	if f.baseCommand != "" {
		s.Modes = nil
		s.ServiceMode = config.ServiceMode{
			Base: &config.ServiceSide{Run: f.baseCommand}, Head: &config.ServiceSide{Run: f.headCommand},
		}
	}
	return s
}

func (a *app) studyService(cmd *cobra.Command, f *serviceFlags, revisions []string) error {
	if (f.baseCommand == "") != (f.headCommand == "") || f.baseCommand != "" && len(revisions) > 0 {
		return errors.New("give both --base-cmd and --head-cmd, and no revisions with them")
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	request := service.Request{InPlace: f.baseCommand != "", Dir: ".", Policy: f.rules.over(settings)}
	request.Plan, err = service.NewPlan(f.over(settings.Service, cmd), f.modes)
	if err != nil {
		return err
	}
	if f.given.Load == "" {
		request.Plan.LoadDir = settings.Dir
	}
	var study *service.Study
	err = a.experiment(cmd, &f.experiment, func(ctx context.Context, engine *measure.Engine) (err error) {
		if !request.InPlace {
			engine.Repo, err = git.Open(ctx, ".")
			if err != nil {
				return err
			}
			if err := chooseServiceSides(ctx, &request, engine.Repo, settings, revisions); err != nil {
				return err
			}
		}
		study, err = service.Run(ctx, engine, request)
		return err
	})
	if study == nil {
		return err
	}
	refusal := f.rules.gate(request.Policy, &study.Result)
	printErr := a.print(f.format, study, func() *document.Document { return report.Service(study) })
	return cmp.Or(errors.Join(err, printErr), refusal)
}

func chooseServiceSides(ctx context.Context, request *service.Request, repo *git.Repo,
	settings *config.Config, revisions []string) (err error) {
	request.Dir, err = measure.DirWithin(ctx, repo, settings.Dir)
	if err != nil {
		return err
	}
	switch {
	case len(revisions) == 2:
		request.Base.Revision, request.Head.Revision = revisions[0], revisions[1]
	case len(revisions) == 1:
		request.Base.Revision = revisions[0]
	case !settings.Service.SidesDiffer():
		request.Base, err = measure.MergeBase(ctx, repo, settings.Project.Branch, "")
	}
	return err
}
