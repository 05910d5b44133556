package secret

import "strings"

var (
	// login matches a URL up to its host. The groups are the scheme, the user and the password.
	// Programs take an unescaped @ in either of those two, or a slash in the password.
	login = lazily(`(\w*)://(?:` +
		`([^\s/:",\[]*):((?:[^\s/"]|"[^\s/,}\]])*)|` +
		`([^\s/:",\[@]*):((?:\d*[^\s\d/?,"@][^\s/"@]*)?/[^\s"@:]*)|` +
		`([^\s/:",@?]+)())@`)
	// takesToken matches the schemes in which a user with no password may be a token.
	takesToken = lazily(`^(https?|rediss?|nats)$`)
)

// urlPasswordsIn returns the passwords of the URLs in a text, and the tokens that stand for a user.
func urlPasswordsIn(text string) (found []password) {
	if !strings.Contains(text, "://") || !strings.Contains(text, "@") {
		return nil
	}
	for _, match := range login().FindAllStringSubmatchIndex(text, -1) {
		rest := text[match[1]:]
		if strings.HasPrefix(rest, "sha256:") { // It is an image's tag, and then its digest.
			continue
		}
		groups := match[4:]
		for groups[0] < 0 { // Only one of the three forms has matched.
			groups = groups[4:]
		}
		scheme := text[match[2]:match[3]]
		user := text[groups[0]:groups[1]]
		given := text[groups[2]:groups[3]]
		isOwner := strings.Contains(rest, "/"+user+"/") // as in https://Org@dev.azure.com/Org/project
		switch {
		case given != "" && given != "x-oauth-basic":
			found = append(found, password{start: groups[2], end: groups[3], isLiteral: true})
		case takesToken().MatchString(scheme) && !isWord(user) && !isOwner:
			found = append(found, password{start: groups[0], end: groups[1], isLiteral: true})
		}
	}
	return found
}
