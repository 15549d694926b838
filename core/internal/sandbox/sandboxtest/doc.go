// Package sandboxtest holds the set-up that the tests of sandbox and launch share.
package sandboxtest
