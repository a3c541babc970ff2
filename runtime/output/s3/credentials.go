package s3

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// credentialsTimeout limits one retrieval, which may ask a metadata service or STS.
const credentialsTimeout = 30 * time.Second

// globalRegion lets STS work without a configured region. The region of a bucket is then looked up.
const globalRegion = "aws-global"

// loadDefaultCredentials returns the credentials and the region that the AWS CLI would use: from the environment,
// the profile (also with a role, SSO or a process), a web identity, the container or the instance.
func loadDefaultCredentials(ctx context.Context, region string) (*credentials.Credentials, string, error) {
	awsConfig, err := config.LoadDefaultConfig(ctx, config.WithRegion(region),
		config.WithCredentialsCacheOptions(func(options *aws.CredentialsCacheOptions) {
			options.ExpiryWindow = 5 * time.Minute // a signed request must arrive before they expire
		}),
		config.WithDefaultRegion(globalRegion))
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the AWS configuration: %w", err)
	}
	provider := chainProvider{awsConfig.Credentials}
	if _, err := provider.Retrieve(); err != nil {
		return nil, "", fmt.Errorf("no usable AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
			"configure a profile or a role, or write s3://KEY:SECRET@BUCKET/PATH (%w)", err)
	}
	if awsConfig.Region != globalRegion {
		region = awsConfig.Region
	}
	return credentials.New(provider), region, nil
}

// chainProvider adapts the AWS SDK's credentials to minio-go.
type chainProvider struct{ chain aws.CredentialsProvider }

// IsExpired is always true, because the SDK caches and renews the credentials itself.
func (chainProvider) IsExpired() bool { return true }

func (p chainProvider) Retrieve() (credentials.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), credentialsTimeout)
	defer cancel()
	value, err := p.chain.Retrieve(ctx)
	return credentials.Value{
		AccessKeyID: value.AccessKeyID, SecretAccessKey: value.SecretAccessKey, SessionToken: value.SessionToken,
		SignerType: credentials.SignatureV4,
	}, err
}

func (p chainProvider) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return p.Retrieve()
}
