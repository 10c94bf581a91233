package sample

// TutorialBranch is the branch that plays a pull request in docs/tutorial.md.
const TutorialBranch = "ignore-case"

const tutorialCommits = 4

// The tutorial's slowdown allocates too, so that even a busy machine shows it in a single run.
var (
	importStrings = Edit{old: "import \"sort\"\n", new: "import (\n\t\"sort\"\n\t\"strings\"\n)\n"}
	ignoreCase    = Edit{"Ignore letter case in checksums",
		"\tlow, high :=", "\tline = strings.ToLower(line)\n\tlow, high :="}
)

// CreateTutorial makes the project with a short history, and checks out a branch whose middle commit slows it down.
func CreateTutorial(dir string) error {
	project, err := Create(dir, nil)
	if err != nil {
		return err
	}
	for n := range tutorialCommits {
		if _, err := project.Apply(Harmless(n)); err != nil {
			return err
		}
	}
	if _, err := project.Git("switch", "--quiet", "--create", TutorialBranch); err != nil {
		return err
	}
	if _, err := project.Apply(Harmless(tutorialCommits)); err != nil {
		return err
	}
	if err := project.write(importStrings); err != nil {
		return err
	}
	if _, err := project.Apply(ignoreCase); err != nil {
		return err
	}
	_, err = project.Apply(Harmless(tutorialCommits + 1))
	return err
}
