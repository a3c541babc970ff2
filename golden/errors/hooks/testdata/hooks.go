package hooks

func Shout(s string) string { return s }
func Pair() (int, int)      { return 1, 2 }
func Drain(chan int) int    { return 0 }
func Open(name string)      {}
func quiet(s string) string { return s }
