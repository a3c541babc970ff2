package fn

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"strconv"
)

var hmacAlgorithms = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

// ListHMACAlgorithms returns the names that HMAC accepts.
func ListHMACAlgorithms() []string { return slices.Sorted(maps.Keys(hmacAlgorithms)) }

// HMAC returns the message authentication code of text. algorithm must be one of ListHMACAlgorithms.
func HMAC(key, text, algorithm string) []byte {
	mac := hmac.New(hmacAlgorithms[algorithm], []byte(key))
	_, _ = mac.Write([]byte(text)) // writing to a hash cannot fail
	return mac.Sum(nil)
}

// Hex returns two lower-case hexadecimal digits for each byte of text.
func Hex(text string) string { return hex.EncodeToString([]byte(text)) }

// HexInt formats n in base 16.
func HexInt(n int64) string { return strconv.FormatInt(n, 16) }

// SHA1 returns the digest in hexadecimal.
func SHA1(text string) string { return hex.EncodeToString(new(sha1.Sum([]byte(text)))[:]) }

// SHA256 returns the digest in hexadecimal.
func SHA256(text string) string { return hex.EncodeToString(new(sha256.Sum256([]byte(text)))[:]) }

// MD5 returns the digest in hexadecimal.
func MD5(text string) string { return hex.EncodeToString(new(md5.Sum([]byte(text)))[:]) }
