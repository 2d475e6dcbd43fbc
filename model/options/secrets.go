package options

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/flinksim/flinksim/model"
)

// sensitiveWords are those of Flink's GlobalConfiguration.isSensitive, then others that its list misses.
var sensitiveWords = []string{
	"password", "secret", "fs.azure.account.key", "apikey", "api-key", "auth-params", "service-key", "token",
	"basic-auth", "jaas.config", "http-headers",
	"passwd", "passphrase", "credential", "api.key", "api_key", "access-key", "access.key", "access_key", "accesskey",
	"private-key", "private.key", "private_key", "encryption.key", "authorization", "basic.auth",
}

// credentialInValue matches a URL's user part, Oracle's user/password@host, and a credential given by name in a query,
// a JAAS string or JVM flags.
var credentialInValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://\S*@|^jdbc:\S*@|\b(bearer|basic) \S|` +
		`(password|passwd|pwd|secret|token|sig|signature|credential|(api|access|account|private)[._-]?key)[\w.-]*["']?\s*[=:]`)
})

// Sensitive reports whether a setting may hold a credential, going by its key or by its value. Such a value must reach
// no output.
func Sensitive(key, value string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc(sensitiveWords, func(word string) bool { return strings.Contains(key, word) }) ||
		(strings.ContainsAny(value, "@=: ") && credentialInValue().MatchString(value))
}

// modelledKeys holds the canonical key of each of Flink's options that is simulated, or reported as left out.
var modelledKeys = sync.OnceValue(func() map[string]bool {
	keys := map[string]bool{}
	for _, version := range Versions() {
		for _, option := range newResolver(version, nil).resolve().Effective {
			keys[option.Key] = true
		}
	}
	for _, left := range leftOut {
		keys[left.key] = true
	}
	return keys
})

// Private reports whether a setting must be left out of what is written. No list of words finds every credential, so
// that goes for any free text that the simulation has no use for.
func Private(key, value string) bool {
	d := cmp.Or(find(key, model.Flink22), find(key, model.Flink120), find(key, model.Flink118))
	typed := d != nil && slices.Contains([]kind{kindBoolean, kindInteger, kindLong, kindFloat, kindDouble, kindDuration, kindSize, kindEnum}, d.kind)
	return Sensitive(key, value) || !typed && !modelledKeys()[Canonical(key)] && !isAddedParameter(key)
}

// shown returns a user's text cut to a length fit for a message, or stars if it may hold a credential.
func shown(key, text string) string {
	const longest = 100
	switch {
	case Sensitive(key, text):
		return "******"
	case len(text) > longest:
		return strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return text
}

func quote(key, text string) string { return strconv.Quote(shown(key, text)) }

// ShownKey returns a key fit for any output. A mistyped line can put its value into the key, so what follows an equals
// sign or a colon is left out, and characters that do not show are escaped.
func ShownKey(key string) string {
	if i := strings.IndexAny(key, "=:"); i >= 0 && i < len(key)-1 {
		key = key[:i+1] + "..."
	} else if i := strings.IndexAny(key, " \t"); i >= 0 && Sensitive(key[:i], "") {
		key = key[:i] + " ..."
	}
	const longest = 200
	if len(key) > longest {
		key = strings.ToValidUTF8(key[:longest], "") + "..."
	}
	if strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strings.Trim(strconv.Quote(key), `"`)
	}
	return key
}
