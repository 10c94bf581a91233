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

// Nearest returns the choice that is spelt most like word or holds it, ignoring case, or "" if there are no choices.
func Nearest(word string, choices []string) string {
	word = strings.ToLower(word)
	nearest, least := "", -1
	for _, choice := range choices {
		distance := 2 * Distance(word, strings.ToLower(choice))
		if len(word) > 1 && strings.Contains(strings.ToLower(choice), word) {
			distance = min(distance, 3) // between one slip and two
		}
		if least < 0 || distance < least {
			nearest, least = choice, distance
		}
	}
	return nearest
}
