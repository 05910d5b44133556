package secret

import (
	"strings"
	"testing"
)

// In each text, «» encloses all that is to be hidden.
var markedTexts = []struct {
	name  string
	place place
	texts []string
}{
	{name: "URLs", place: elsewhere, texts: []string{
		`postgres://u:«pa55word»@h/db`,
		`postgres://u:«pa/ss»@h/db`,
		`postgres://u:«/pass»@h/db`,
		`postgres://u:«p@ss:w"rd»@h`,
		`postgres://postgres:«postgres»@postgres/postgres`,
		`redis://:«abc»@h`,
		`amqp://me@corp.com:«pw»@h`,
		`https://«ghp_16C7e42F»@github.com/org/repo`,
		`https://«ghp_16C7e42F»:x-oauth-basic@github.com`,
		`https://«ghp_16C7e42F»:@github.com`,
		`https://a.example,https://u:«pa55word»@b.example`,
		`ssh://git@host/org/repo`,
		`ssh://git@host:22/org/repo@v1`,
		`ssh://git@host:org/repo@v1`,
		`https://alice@bitbucket.org/team/repo`,
		`https://MyOrg2@dev.azure.com/MyOrg2/project`,
		`https://${TOKEN}@github.com`,
		`docker://web:1@sha256:abc`,
		`oci://registry:5000/web:1@sha256:abc`,
		`https://host:8443/@scope/name`,
		`https://[::1]:8443/a@b`,
		`https://host?mail=a@b`,
		`mongodb://a:27017,b:27017/db?app=a@b`,
		`{"url":"http://host:80","mail":"a@b"}`,
	}},
	{name: "arguments", place: arguments, texts: []string{
		`--password=«a b -c»`,
		`--password=«pa(ss)»`,
		`--password «s3cret» --tls=false`,
		`--from-literal=token=«s3cret»`,
		`--use-token=false`,
		`--token=$(TOKEN)`,
		`secret=tls; run`,
	}},
	{name: "values in a file", place: settings, texts: []string{
		`password: "«=abc»"`,
		`password: '«pa(ss»'`,
		`password: "«get(it)»"`,
		`password=«pa(ss»`,
		`password=«=abc»`,
		`password=«{noop}s3cret»`,
		`password=«a,b;c=d e=f #g»`,
		`password: «true-love»`,
		`password: «no more secrets»`,
		`password: «s3cret # or secretName: db»`,
		`'password' => '«s3cret»',`,
		"# password: «0ld-one»\nlevel: 1\n",
		"password:\n  «s3cret»\nlevel: 1\n",
		"password:\n  «s3cret»\n{{ end }}: [\n",
		"password: «two\n  lines»\nlevel: 1\n",
		"admin password: |\n  «s3cret»\nlevel: 1\n",
		"- \"password\": |\n   «s3cret»\n  level: 1\n{{ end }}: [\n",
		"password: «s3cret»\nagain: «s3cret»\n",
		`{"password": "«s3cret»" "level": 1}`,
	}},
	{name: "the structure of a file", place: settings, texts: []string{
		"- value: «s3cret»\n  name: DB_PASSWORD\n- value: debug\n  name: LEVEL\n",
		"- value: >-\n    «two\n    lines»\n  name: DB_PASSWORD\n",
		`[{"é":1,"value":"«s3\"cret»","name":"DB_PASSWORD"},{"value":"debug","name":"LEVEL"}]`,
		"- name: DB_PASSWORD\n  value: «s3cret»\n{{ end }}: [\n",
		"password: {value: «s3cret», rotate: false}\n",
		"token:\n- «s3cret»\n- «an0ther»\n",
		"shared: «&word s3cret»\npassword: «*word»\n",
		"args: [--password, «s3cret», --auth, basic, --use-token, --tls]\n",
		"args:\n- --password\n- «-s3Cret»\n",
		`{"file":"{\"password\":\"«s3cret»\",\"tls\":false}"}`,
		"file: |\n  privateKey: |\n    «l1ne-one\n    l1ne-two»\n  tls: false\n",
		"secret:\n  name: db\nlimit:\n  value: 100\n",
	}},
	{name: "switches and neighbours", place: settings, texts: []string{
		"{\n  \"requireToken\": false,\n  \"level\": 1\n}\n",
		`automountServiceAccountToken: true # as agreed`,
		`useToken = no ; # as agreed`,
		`useToken=true,allowAnonymous=true`,
		`token: disabled`,
		`{"useToken":true,"allowAnonymous":true}`,
		`cookie: {secret: «s3cret», secure: true}`,
		`Server=db;Password=«s3,cr et»;Encrypt=false`,
		`jdbc:postgresql://h/db?password=«s3cret»&ssl=false`,
		`-Xmx1g -Ddb.password=«s3cret» -Dssl=false`,
		"user=postgres\npassword=«postgres»\nhost=postgres-1\n",
		"- name: DB_USER\n  value: postgres\n- name: DB_PASSWORD\n  value: «postgres»\n",
		`{"token":"«abc»","alphabet":"abcdef"}`,
	}},
	{name: "what is read from elsewhere", place: settings, texts: []string{
		`token=$(cat /run/token)`,
		`token="$(cat /run/token)"`,
		`token = read("token")`,
		`if token == other:`,
		`password: !secret db`,
		`password: $DB_PASSWORD`,
		`password: ${DB_PASSWORD} # from Flux`,
		`run --token {{ .token }} --password $PASSWORD`,
		`pass = "file:///mnt/secrets/password"`,
		`connectionString: projects/P/instances/I/databases/D`,
		"credentials: |\n  {\"secretName\": \"s3\", \"verifySSL\": \"0\", \"token\": \"«s3cret»\"}\n",
		"credentials: |\n  «{\"admin\": \"s3cret\"}»\n",
	}},
	{name: "a script among values", place: chartValues, texts: []string{
		`keytool -storepass "$STORE_PASSWORD" -keypass «s3cret» -list`,
		`until login --use-token --silent; do sleep 2; done`,
	}},
	{name: "JSON patches", place: chartValues, texts: []string{
		"- op: replace\n  path: /spec/containers/0/env/0/value\n  value: «s3cret»\n",
		"- value: «s3cret»\n  op: add\n  path: /spec/source/helm/parameters/12/value\n",
		`[{"op":"add","path":"/spec/values/password/value","value":"«s3cret»"}]`,
		`[{op: replace, path: /spec/containers/0/args/1, value: «s3cret»}]`,
		`[{op: add, path: /spec/containers/0/args/-, value: --insecure=true}]`,
		`[{op: add, path: /spec/containers/0/args, value: [--token, «s3cret»]}]`,
		`[{op: add, path: /spec/containers/0/env/0/value, value: "false"}]`,
		`[{op: add, path: /spec/containers/0/env/-, value: {name: LEVEL, value: debug}}]`,
		`[{op: add, path: /spec/containers/0/image, value: "web:2"}]`,
	}},
}

func TestOnlyThePasswordsOfATextAreHidden(t *testing.T) {
	unmark := strings.NewReplacer("«", "", "»", "")
	enclose := func(password string) string { return "«" + password + "»" }
	for _, group := range markedTexts {
		t.Run(group.name, func(t *testing.T) {
			for _, want := range group.texts {
				text := unmark.Replace(want)
				if got := credentialsIn(text, group.place).apply(text, enclose); got != want {
					t.Errorf("\n got %q\nwant %q", got, want)
				}
			}
		})
	}
}

func FuzzAnyTextCanBeMasked(f *testing.F) {
	for _, group := range markedTexts {
		for _, text := range group.texts {
			f.Add(strings.NewReplacer("«", "", "»", "").Replace(text))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		kept := credentialsIn(text, settings).apply(text, func(password string) string { return password })
		if kept != text {
			t.Errorf("the parts of %q make up %q", text, kept)
		}
	})
}
