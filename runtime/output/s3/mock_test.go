package s3

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/output"
)

// mockAWS is a bucket "items" in which the access key WRITER has only s3:PutObject. It also serves that key as the
// instance metadata service, the container credentials endpoint and STS.
type mockAWS struct {
	*httptest.Server
	mu           sync.Mutex
	contentTypes map[string]string // of the stored objects, by path
	failureCount int               // the number of uploads that still get status 503
}

func startMockAWS(t *testing.T) *mockAWS {
	t.Chdir(t.TempDir())
	mock, mux := &mockAWS{contentTypes: map[string]string{}}, http.NewServeMux()
	const expiration = "2099-01-01T00:00:00Z"
	roleJSON := `{"Code":"Success","AccessKeyId":"WRITER","SecretAccessKey":"s","Token":"t","Expiration":"` +
		expiration + `"}`
	for path, body := range map[string]string{
		"/latest/api/token": "token", "/latest/meta-data/iam/security-credentials/{$}": "role",
		"/latest/meta-data/iam/security-credentials/role": roleJSON, "/container": roleJSON,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
			_, _ = io.WriteString(w, body)
		})
	}
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "<%sResponse><%[1]sResult><Credentials><AccessKeyId>WRITER</AccessKeyId>"+
			"<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>%s</Expiration>"+
			"</Credentials></%[1]sResult></%[1]sResponse>", r.FormValue("Action"), expiration)
	})
	mux.HandleFunc("/items/", mock.serveBucket)
	mock.Server = httptest.NewServer(mux)
	t.Cleanup(mock.Close)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock.URL)
	t.Setenv("AWS_ENDPOINT_URL", mock.URL)
	t.Setenv("AWS_ENDPOINT_URL_STS", mock.URL)
	return mock
}

func (m *mockAWS) serveBucket(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, _ = io.Copy(io.Discard, r.Body)
	replyError := func(status int, code string) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>denied</Message></Error>", code)
	}
	isWriter := strings.Contains(r.Header.Get("Authorization"), "Credential=WRITER/")
	switch {
	case !isWriter || r.Method != http.MethodPut && r.Method != http.MethodPost:
		replyError(http.StatusForbidden, "AccessDenied")
	case r.Method == http.MethodPost:
		_, _ = io.WriteString(w,
			"<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case m.failureCount > 0:
		m.failureCount--
		replyError(http.StatusServiceUnavailable, "SlowDown")
	case r.Header.Get("If-None-Match") == "*" && m.contentTypes[r.URL.Path] != "":
		replyError(http.StatusPreconditionFailed, "PreconditionFailed")
	default:
		m.contentTypes[r.URL.Path] = r.Header.Get("Content-Type")
	}
}

func newMockOptions(to, mode string) sink.Options {
	return outputtest.NewOptions(output.Spec{To: to, Mode: mode}, backends, outputtest.Note)
}

func TestCredentialChain(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/crawler"
	configPath, tokenPath := filepath.Join(t.TempDir(), "config"), filepath.Join(t.TempDir(), "token")
	assert.NoError(t, os.WriteFile(tokenPath, []byte("token"), 0o600))
	assert.NoError(t, os.WriteFile(configPath, []byte("[default]\naws_access_key_id = READER\n"+
		"aws_secret_access_key = s\n[profile role]\nsource_profile = default\nrole_arn = "+role+"\n"), 0o600))
	for name, variables := range map[string]map[string]string{
		"environment":  {"AWS_ACCESS_KEY_ID": "WRITER", "AWS_SECRET_ACCESS_KEY": "s"},
		"profile role": {"AWS_CONFIG_FILE": configPath, "AWS_PROFILE": "role"},
		"web identity": {"AWS_WEB_IDENTITY_TOKEN_FILE": tokenPath, "AWS_ROLE_ARN": role},
		"container":    {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "MOCK/container"},
		"instance":     {"AWS_EC2_METADATA_DISABLED": "false"}, // startMockAWS sets its endpoint
	} {
		t.Run(name, func(t *testing.T) {
			mock := startMockAWS(t)
			for name, value := range variables {
				t.Setenv(name, strings.Replace(value, "MOCK", mock.URL, 1))
			}
			outputtest.RunCrawl(t, newMockOptions("s3://items/a.csv", ""), outputtest.NewNotes(0, 1))
			assert.Equal(t, mock.contentTypes, map[string]string{"/items/a.csv": "text/csv; charset=utf-8"})
		})
	}
}

func TestInvalidConfigurationFailsBeforeTheCrawl(t *testing.T) {
	mock := startMockAWS(t)
	for to, message := range map[string]string{
		"s3://items/a.csv":                                       "no usable AWS credentials",
		"s3://READER:s@items/a.csv":                              "cannot upload with these credentials: AccessDenied",
		"s3://WRITER:s@items/a.csv?endpoint=" + mock.URL + "/v1": "must not have a path",
	} {
		_, err := sink.Open(t.Context(), newMockOptions(to, ""))
		assert.ErrorContains(t, err, message)
	}
}

func TestAppendWithoutReadPermissionNeverOverwrites(t *testing.T) {
	mock, options := startMockAWS(t), newMockOptions("s3://WRITER:s@items/a.jsonl.gz", "append")
	outputtest.RunCrawl(t, options, outputtest.NewNotes(0, 1))
	assert.Equal(t, mock.contentTypes, map[string]string{"/items/a.jsonl.gz": "application/gzip"})
	set := outputtest.OpenSet(t, options)
	outputtest.WriteRows(t, set, outputtest.NewNotes(1, 2))
	assert.ErrorContains(t, set.Close(t.Context(), sink.Finished), "needs the permission s3:GetObject")
}

func TestOverwriteNeedsOnlyPutPermission(t *testing.T) {
	mock := startMockAWS(t)
	mock.contentTypes["/items/a.json"] = "old"
	outputtest.RunCrawl(t, newMockOptions("s3://WRITER:s@items/a.json", ""), outputtest.NewNotes(0, 1))
	assert.Equal(t, mock.contentTypes, map[string]string{"/items/a.json": "application/json"})
}

func TestOneUploadRetriesAFailedRequest(t *testing.T) {
	mock := startMockAWS(t)
	mock.failureCount = 1
	assert.NoError(t, os.WriteFile("local", []byte("x"), 0o600))
	bucket := assert.RequireValue(openBucket(t.Context(), "s3://WRITER:s@items"))
	assert.NoError(t, bucket.Upload(t.Context(), "a.parquet", "local"))
	assert.Equal(t, mock.contentTypes, map[string]string{"/items/a.parquet": "application/vnd.apache.parquet"})
}
