// Package lab is the loop: a run enters the history, changes become alerts, and jobs follow them up.
package lab
