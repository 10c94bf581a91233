package text

import "strings"

// Distance is the number of characters to insert, delete or replace to turn a into b.
func Distance(a, b string) int {
	target := []rune(b)
	row := make([]int, len(target)+1)
	for i := range row {
		row[i] = i
	}
	for _, from := range a {
		diagonal := row[0]
		row[0]++
		for i, to := range target {
			if from != to {
				diagonal++
			}
			diagonal, row[i+1] = row[i+1], min(diagonal, row[i]+1, row[i+1]+1)
		}
	}
	return row[len(target)]
}

// Nearest returns the choice spelt most like word, ignoring case, or "" if there are no choices.
func Nearest(word string, choices []string) string {
	nearest, least := "", -1
	for _, choice := range choices {
		if distance := Distance(strings.ToLower(word), strings.ToLower(choice)); least < 0 || distance < least {
			nearest, least = choice, distance
		}
	}
	return nearest
}
