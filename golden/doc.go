// Package golden has the test cases whose expected results are stored as files. Each is a directory.
//
//	crawls/NAME/  NAME.yaml compiles to generated/NAME/, which produces crawl.txt when it crawls site.txtar
//	errors/NAME/  spec.yaml, with the files beside it, produces errors.txt
//	library/      tests that import the packages in generated/
//
// go test ./golden -update rewrites the expected results.
package golden
