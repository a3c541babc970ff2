package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestNext(t *testing.T) {
	for _, test := range []struct {
		text, start string
		expected    []string // in UTC
	}{
		{"90m", "2027-01-01 00:00", []string{"01-01 01:30", "01-01 03:00"}},
		{"TZ=UTC @every 1h", "2027-01-01 00:00", []string{"01-01 01:00"}},
		// The clocks skip the due time.
		{"TZ=Europe/Berlin 30 2 * * *", "2027-03-27 00:00", []string{"03-27 01:30", "03-28 01:00", "03-29 00:30"}},
		{"TZ=Europe/Berlin 0,30 2,3 * * *", "2027-03-28 00:00", []string{"03-28 01:00", "03-28 01:30", "03-29 00:00"}},
		{"TZ=America/New_York 0 2 * * *", "2027-03-13 12:00", []string{"03-14 07:00", "03-15 06:00"}},
		{"TZ=America/Santiago @daily", "2027-09-04 12:00", []string{"09-05 04:00", "09-06 03:00"}},
		{"TZ=Europe/Helsinki 0 3 * * 0", "2027-03-22 00:00", []string{"03-28 01:00", "04-04 00:00"}},
		// The clocks repeat it.
		{"TZ=Europe/Berlin 30 2 * * *", "2027-10-30 12:00", []string{"10-31 00:30", "11-01 01:30"}},
		{"TZ=Europe/Berlin 30 2 * * *", "2027-10-31 01:10", []string{"11-01 01:30"}},
		{"TZ=Europe/Berlin 30 * * * *", "2027-10-31 00:00", []string{"10-31 00:30", "10-31 01:30", "10-31 02:30"}},
		// 7 is Sunday, 3 January.
		{"TZ=UTC 0 0 * * 7", "2027-01-01 00:00", []string{"01-03 00:00", "01-10 00:00"}},
		{"TZ=UTC 0 0 * * 2,6-7", "2027-01-01 00:00", []string{"01-02 00:00", "01-03 00:00", "01-05 00:00"}},
		{"TZ=UTC 0 0 * * 1-7/3", "2027-01-01 00:00", []string{"01-03 00:00", "01-04 00:00", "01-07 00:00"}},
	} {
		s, err := Parse(test.text)
		if err != nil {
			t.Fatal(err)
		}
		due, err := time.Parse("2006-01-02 15:04", test.start)
		if err != nil {
			t.Fatal(err)
		}
		var actual []string
		for range test.expected {
			due = s.Next(due)
			actual = append(actual, due.UTC().Format("01-02 15:04"))
		}
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s after %s: got %q, expected %q", test.text, test.start, actual, test.expected)
		}
	}
}

func TestDailyScheduleIsDueOnceEachDay(t *testing.T) {
	zones := []string{"Africa/Cairo", "America/Havana", "America/Santiago", "Australia/Lord_Howe", "Europe/London"}
	for _, zone := range zones {
		for _, timeOfDay := range []string{"0 0", "30 0", "45 1", "15 2", "30 23"} {
			s, err := Parse("TZ=" + zone + " " + timeOfDay + " * * *")
			if err != nil {
				t.Fatal(err)
			}
			previous := s.Next(time.Date(2039, 1, 1, 0, 0, 0, 0, time.UTC))
			for range 800 {
				due := s.Next(previous)
				if gap := due.Sub(previous); gap < 23*time.Hour || gap > 25*time.Hour {
					t.Fatalf("%s in %s: due at %v and then at %v", timeOfDay, zone, previous, due)
				}
				previous = due
			}
		}
	}
}

func TestParseRejectsInvalidText(t *testing.T) {
	for text, expectedError := range map[string]string{
		"1d":         "expected an interval",
		"0s":         "expected an interval",
		"TZ=UTC":     "expected an interval",
		"61 * * * *": "invalid cron expression",
		"0 0 * * 8":  "invalid cron expression",
		"0 0 30 2 *": "matches no future date",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("%s: got %v, expected an error with %q", text, err, expectedError)
		}
	}
}

func TestFormatCron(t *testing.T) {
	for text, expected := range map[string]string{
		"@daily":                            "0 0 * * *",
		"TZ=Europe/Oslo */20 6 ? JAN FRI-7": "0,20,40 6 * 1 0,5-6 Europe/Oslo",
		"6h":                                "0 */6 * * *",
		"15m":                               "*/15 * * * *",
		"90m":                               "",
	} {
		s, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		expression, zone, ok := s.FormatCron()
		if actual := strings.TrimSpace(expression + " " + zone); actual != expected || ok != (expected != "") {
			t.Errorf("%s: got %q, %v, expected %q", text, actual, ok, expected)
		}
	}
}
