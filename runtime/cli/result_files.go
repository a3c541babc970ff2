package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spidergen/spidergen/runtime/internal/monitor/report"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
)

// writeResultFiles writes the files of --stats and --report, and the GitHub Actions job summary, after all
// crawls of m have ended. It returns the exit status of these writes.
func (p *program) writeResultFiles(m *monitor) int {
	exit := stats.ExitComplete
	if p.flags.statsPath != "" {
		if err := p.writeStats(m.getSummaries()); err != nil {
			exit = p.reportFailure(stats.ExitFailed, fmt.Errorf("--stats: %w", err))
		}
	}
	if p.flags.reportPath != "" {
		if err := writeFile(p.flags.reportPath, report.RenderHTML(m.crawls)); err != nil {
			exit = p.reportFailure(stats.ExitFailed, fmt.Errorf("--report: %w", err))
		}
	}
	if job := p.streams.actionsJob; job != nil {
		for _, c := range m.crawls {
			// No flag requested the job summary, so an error does not change the exit status.
			if err := job.ReportCrawl(c); err != nil {
				p.printError(c.Spider, "writing GITHUB_STEP_SUMMARY: "+err.Error())
			}
		}
	}
	return exit
}

// writeStats writes a JSON object, or for a multi-spider binary a JSON array.
func (p *program) writeStats(summaries []*stats.Summary) error {
	var document any = summaries[0]
	if p.isMultiSpider {
		document = summaries
	}
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(p.flags.statsPath, append(data, '\n'))
}

// writeFile writes in place and does not rename, because path may be a device such as /dev/stdout.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// checkWritable detects before a long crawl that the file at path cannot be created.
func checkWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a directory, expected a file path", path)
	case err == nil:
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(path))
}
