package history

import "testing"

func TestDateSpellings(t *testing.T) {
	for _, text := range []string{
		"2024-03-20T14:05:00Z", "2024-03-20 15:05:00+01:00", "2024/03/20 14:05", "20.03.2024 14:05", "3/20/24 2:05 PM", "20 March 2024 14:05:00 UTC",
		"Wed Mar 20 09:05:00 2024 -0500", "Wed, 20 Mar 2024 14:05:00 GMT", "20-Mar-24 14:05", "March 20th, 2024 at 2:05pm", "1710943500", "1710943500000",
		"45371.58680555555", "20240320140500",
	} {
		var order dateOrder
		date := Date{Text: text}
		if err := order.see(date); err != nil || order.time(date).Unix() != 1710943500 {
			t.Errorf("%s: got %v, %v", text, order.time(date), err)
		}
	}
}
