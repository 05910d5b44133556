package diag

// These serve both the text of a file that is wrong (outline.go) and the objects of a build (package secret).

import (
	"slices"
	"strings"
)

// HoldsChartValues reports whether a key is one under which a chart's values, or a patch to them, are written.
func HoldsChartValues(key string) bool {
	key = strings.ToLower(key)
	switch key {
	case "values", "valuesobject", "valuesinline", "valuescontent", "helm", "generators", "patch", "templatepatch",
		"inputs", "defaultvalues":
		return true
	}
	return strings.Contains(key, "values") && (strings.HasSuffix(key, ".yaml") || strings.HasSuffix(key, ".yml"))
}

// NamesCredential reports whether a key, or the last part of a path, is that of a password or the like.
// One such as `existingSecret` or `passwordKey` only says where that is.
func NamesCredential(key string) bool {
	key = key[strings.LastIndexByte(key, '/')+1:]
	letters := strings.ToLower(strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' {
			return -1
		}
		return r
	}, key))
	letters = strings.TrimRight(letters, "0123456789") // as in PASSWORD2
	endsInOne := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(letters, word) })
	}
	if strings.Contains(letters, "existing") ||
		endsInOne("bypass", "compass", "pullsecret", "tlssecret", "fromsecret", "externalsecret", "passwordsecret",
			"tokensecret", "keysecret", "credentialssecret", "passwordsecretkey", "tokensecretkey") {
		return false
	}
	return endsInOne("password", "passwd", "pass", "pwd", "passphrase", "token", "secret", "credentials", "dsn", "salt",
		"apikey", "accesskey", "secretkey", "privatekey", "licensekey", "encryptionkey", "signingkey", "authkey",
		"masterkey", "secretkeybase", "connectionstring")
}
