package inject

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// refusalOf returns the one message with which a process refuses a job.
func refusalOf(t *testing.T, job string) string {
	t.Helper()
	t.Setenv(JobVariable, job)
	var reasons []string
	session := Open(func(kind MessageKind, body []byte) {
		assert.Equal(t, MissingMessage, kind)
		reasons = append(reasons, string(body))
	}, nil, nil)
	require.Nil(t, session)
	require.Len(t, reasons, 1)
	return reasons[0]
}

func TestAJobOfAnotherVersionIsRefusedWithTheCure(t *testing.T) {
	for version, job := range map[int]string{
		0:   `{"By": "kernel"}`,
		999: `{"Version": 999, "Events": "of a type that this version cannot read"}`,
	} {
		want := fmt.Sprintf("takes jobs of version %d, and stat has sent version %d.*make install", JobVersion, version)
		assert.Regexp(t, want, refusalOf(t, job))
	}
}

func TestADamagedJobIsRefused(t *testing.T) {
	ofThisVersion := func(field string) string { return fmt.Sprintf(`{"Version": %d, %s}`, JobVersion, field) }
	for _, job := range []string{"", "{", ofThisVersion(`"Events": 1`), ofThisVersion(`"Kernels": "("`)} {
		assert.Contains(t, refusalOf(t, job), "the command must leave GOPAPI_STAT_JOB as it is", job)
	}
}
