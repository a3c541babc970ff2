// Package s3 stores output files in Amazon S3 or a compatible object store.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Backend handles s3://KEY:SECRET@BUCKET/PATH?endpoint=URL&region=NAME. The defaults come from the standard
// AWS configuration.
var Backend = output.Backend{Name: "s3", Bucket: openBucket}

// maxAttempts applies to each HTTP request, so that one failed part does not restart a large upload.
const maxAttempts = 5

type bucket struct {
	client *minio.Client
	name   string
	// unreadableKeys are those that may or may not exist, and must therefore not be overwritten.
	unreadableKeys map[string]bool
}

func openBucket(ctx context.Context, address string) (output.Bucket, error) {
	b, err := newBucket(ctx, address)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	// Credentials that only permit uploads get AccessDenied here, so CheckWritable decides whether they are valid.
	exists, err := b.client.BucketExists(ctx, b.name)
	switch {
	case err != nil && minio.ToErrorResponse(err).Code != minio.AccessDenied:
		return nil, err
	case err == nil && !exists:
		return nil, fmt.Errorf("bucket %s does not exist", b.name)
	}
	return b, nil
}

func newBucket(ctx context.Context, address string) (*bucket, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	query := u.Query()
	for name := range query {
		if name != "endpoint" && name != "region" {
			return nil, fmt.Errorf("unknown option %q: expected endpoint or region", name)
		}
	}
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"),
		os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the endpoint must be a URL that starts with http:// or https://")
	}
	if strings.Trim(endpoint.Path, "/") != "" {
		return nil, fmt.Errorf("the endpoint must not have a path, got %s", endpoint.Path)
	}
	options := &minio.Options{
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: maxAttempts,
	}
	if secret, ok := u.User.Password(); ok {
		options.Creds = credentials.NewStaticV4(u.User.Username(), secret, "")
	} else {
		options.Creds, options.Region, err = loadDefaultCredentials(ctx, options.Region)
		if err != nil {
			return nil, err
		}
	}
	client, err := minio.New(endpoint.Host, options)
	return &bucket{client, u.Host, map[string]bool{}}, err
}

// CheckWritable starts a multipart upload and aborts it. That needs the same permission as Upload, and leaves the
// object unchanged.
func (b *bucket) CheckWritable(ctx context.Context, key string) error {
	core := minio.Core{Client: b.client}
	uploadID, err := core.NewMultipartUpload(ctx, b.name, key, minio.PutObjectOptions{})
	if err == nil {
		_ = core.AbortMultipartUpload(ctx, b.name, key, uploadID) // needs another permission; the upload is empty
		return nil
	}
	response := minio.ToErrorResponse(err)
	// AWS reports an invalid or expired session token, and a wrong region, with status 400.
	invalidRequestCodes := []string{"InvalidToken", "ExpiredToken", "AuthorizationHeaderMalformed", minio.NoSuchBucket}
	if response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized ||
		slices.Contains(invalidRequestCodes, response.Code) {
		return fmt.Errorf("cannot upload with these credentials: %s: %w", response.Code, err)
	}
	return nil // a server need not support multipart uploads, and Upload retries an outage
}

func (b *bucket) ModTime(ctx context.Context, key string) (time.Time, error) {
	info, err := b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	code := minio.ToErrorResponse(err).Code
	// Without s3:ListBucket, AWS denies access to a missing object too.
	b.unreadableKeys[key] = code == minio.AccessDenied
	if code == minio.NoSuchKey || code == minio.AccessDenied {
		return time.Time{}, nil
	}
	return info.LastModified, markTransient(err)
}

func (b *bucket) Download(ctx context.Context, key string, to io.Writer) error {
	object, err := b.client.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
	if err != nil {
		return markTransient(err)
	}
	defer func() { _ = object.Close() }()
	_, err = io.Copy(to, object)
	return markTransient(err)
}

// contentTypes does not depend on the system's MIME table, which lacks several of these extensions.
var contentTypes = map[string]string{
	".csv": "text/csv; charset=utf-8", ".tsv": "text/tab-separated-values; charset=utf-8",
	".json": "application/json", ".xml": "application/xml", ".gz": "application/gzip",
	".jsonl": "application/x-ndjson", ".jl": "application/x-ndjson",
	".ndjson": "application/x-ndjson", ".jsonlines": "application/x-ndjson",
	".parquet": "application/vnd.apache.parquet",
	".xlsx":    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func (b *bucket) Upload(ctx context.Context, key, localPath string) error {
	extension := strings.ToLower(path.Ext(key))
	options := minio.PutObjectOptions{
		ContentType: cmp.Or(contentTypes[extension], mime.TypeByExtension(extension), "application/octet-stream"),
	}
	if b.unreadableKeys[key] {
		options.SetMatchETagExcept("*")
		options.DisableMultipart = true // the condition is sent only with a single request
	}
	_, err := b.client.FPutObject(ctx, b.name, key, localPath, options)
	if minio.ToErrorResponse(err).StatusCode == http.StatusPreconditionFailed {
		return fmt.Errorf("object %s exists, and keeping its items needs the permission s3:GetObject: %w", key, err)
	}
	return markTransient(err)
}

// Copy uses ComposeObject, because CopyObject is limited to 5 GiB.
func (b *bucket) Copy(ctx context.Context, fromKey, toKey string) error {
	_, err := b.client.ComposeObject(ctx,
		minio.CopyDestOptions{Bucket: b.name, Object: toKey}, minio.CopySrcOptions{Bucket: b.name, Object: fromKey})
	return markTransient(err)
}

func (b *bucket) Remove(ctx context.Context, key string) error {
	return markTransient(b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{}))
}

// markTransient wraps err in [output.TransientError], unless it is an HTTP client error or a local file error.
func markTransient(err error) error {
	status := minio.ToErrorResponse(err).StatusCode
	isClientError := status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
	if err == nil || isClientError || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return output.TransientError{Err: err}
}
