package watch

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gopapi/gopapi/internal/base/testenv"
	"github.com/gopapi/gopapi/tests/internal/e2e"
)

// patience is how long a test waits for something that must come. It is no measure of speed.
const patience = time.Minute

// daemon is a program that runs until the test ends. SIGTERM must then end it with the status 0.
type daemon struct{ logFile string }

func startDaemon(t *testing.T, variables []string, program string, args ...string) daemon {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	command := exec.Command(program, args...)
	command.Env = append(testenv.CleanEnvironment(), variables...)
	command.Stderr = log
	require.NoError(t, command.Start())
	require.NoError(t, log.Close())
	d := daemon{log.Name()}
	t.Cleanup(func() {
		require.NoError(t, command.Process.Signal(syscall.SIGTERM))
		defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
		assert.NoError(t, command.Wait(), d.log(t))
	})
	return d
}

func (d daemon) log(t require.TestingT) string {
	text, err := os.ReadFile(d.logFile)
	require.NoError(t, err)
	return string(text)
}

// awaitLog returns the first group of a pattern, once the log has a match.
func (d daemon) awaitLog(t *testing.T, pattern string) (group string) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		match := regexp.MustCompile(pattern).FindStringSubmatch(d.log(t))
		require.NotNil(t, match, d.log(t))
		group = match[1]
	})
	return group
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, 20*time.Millisecond)
}

// server is a running `gopapi watch --listen`.
type server struct {
	daemon
	address string
}

func serve(t *testing.T, variables []string, flags ...string) server {
	t.Helper()
	arguments := append([]string{"watch", "--listen", "0"}, flags...)
	d := startDaemon(t, variables, e2e.Program(t, "cmd/gopapi"), arguments...)
	return server{d, d.awaitLog(t, `serving http://(.*)/metrics\n`)}
}

// fetch uses no proxy, whatever the environment says.
func fetch(t require.TestingT, method, url string) (status int, body string) {
	request, err := http.NewRequest(method, url, nil)
	require.NoError(t, err)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	response, err := client.Do(request)
	require.NoError(t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode, string(text)
}

func (s server) scrape(t require.TestingT) metrics {
	status, body := fetch(t, http.MethodGet, "http://"+s.address+"/metrics")
	require.Equal(t, http.StatusOK, status, body)
	return metrics(body)
}

// metrics is the text of one scrape.
type metrics string

// values returns those of a metric's series that have a label such as `gpu="0"`, or for "" of all.
func (m metrics) values(t require.TestingT, name, label string) (values []float64) {
	for line := range strings.Lines(string(m)) {
		isOfMetric := strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")
		if isOfMetric && strings.Contains(line, label) {
			fields := strings.Fields(line)
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			require.NoError(t, err)
			values = append(values, value)
		}
	}
	return values
}
