package sink

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Version 2 adds filePosition.Checksum.
const checkpointVersion = 2

// checkpoint is the state of the file outputs that a job stores with each commit.
type checkpoint struct {
	Version   int                  `json:"version"`
	StartTime time.Time            `json:"start"`
	Files     map[string]fileState `json:"files,omitempty"` // by fileSink.id
}

// fileState is the checkpoint of one fileSink.
type fileState struct {
	LayoutHash    string       `json:"layout"` // of the format and the columns
	Append        bool         `json:"append,omitempty"`
	Batch         int64        `json:"batch"`     // the number of the batch being written
	LastPublished int64        `json:"delivered"` // the number of the last published batch
	ItemCount     int64        `json:"items"`     // in the current batch
	Position      filePosition `json:"mark"`
	Format        formatState  `json:"style"`
}

func hashText(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}
