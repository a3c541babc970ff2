package chunks

import "strings"

// A block is a heading, a fenced code block, or the lines between blank lines.
type block struct {
	text      string
	separator string // between the previous block and this one
	fence     string // the run of backticks or tildes that opens a code block
	isHeading bool
}

func parseBlocks(text string) (blocks []block) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var current block
	start, offset := 0, 0
	endBlock := func(end int) {
		if current.text = strings.TrimRight(text[start:end], "\n"); current.text != "" {
			blocks = append(blocks, current)
			current = block{separator: "\n"}
		}
		start = end
	}
	for line := range strings.Lines(text) {
		end := offset + len(line)
		switch trimmed := strings.TrimSpace(line); {
		case current.fence != "":
			if isClosingFence(line, current.fence) {
				endBlock(end)
			}
		case trimmed == "":
			endBlock(offset)
			start, current.separator = end, "\n\n"
		case findFence(trimmed) != "":
			endBlock(offset)
			current.fence = findFence(trimmed)
		case isHeading(line):
			endBlock(offset)
			current.isHeading = true
			endBlock(end)
		case isUnderline(trimmed) && start+findLineEnd(text[start:]) == offset:
			current.isHeading = true
			endBlock(end)
		}
		offset = end
	}
	endBlock(offset)
	return blocks
}

// findFence returns the fence with which line opens a code block, or "".
func findFence(line string) string {
	for _, marker := range []string{"`", "~"} {
		info := strings.TrimLeft(line, marker)
		if length := len(line) - len(info); length >= 3 && !strings.Contains(info, "`") {
			return line[:length]
		}
	}
	return ""
}

func isClosingFence(line, fence string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

func isHeading(line string) bool {
	title := strings.TrimLeft(line, "#")
	level := len(line) - len(title)
	return 1 <= level && level <= 6 && strings.HasPrefix(title, " ")
}

// isUnderline reports whether line makes the line above it a heading.
func isUnderline(line string) bool {
	return len(line) >= 3 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "")
}
