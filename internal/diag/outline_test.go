package diag

import (
	"strings"
	"testing"
)

// In each text, ✂ marks where a line stops being shown. A line without it is shown whole.
var outlines = map[string]string{
	"secret.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: db✂ # a comment
stringData:
✂  name: hidden under its parent
✂ name: out of line
password:✂ at the top
---
  cut:✂ off
---
kind: Deployment
spec: {secretKeyRef: db, mode: shown} # too
other: ${SIZE:=5Gi}
---
kind: ConfigMap
data:
  mode: shown
  embedded: |
    stringData:
✂      name: hidden
kind:✂ Secret
other:✂ hidden, since the separator may be lost
---
apiVersion: example.com/v1
any: shown
---
apiVersion: v1
knd:✂ Scret
dta:
✂  name: hidden, though no sign of a Secret is left
✂' name: a slip in the indent
✂hunter2: a key that may be a value
`,
	"kustomization.yaml": `secretGenerator:
- name: db
  envs: [db.env]
  literals:
  - a=✂b.key
✂  - aGVsbG==
✂ - name: out of line
- name: lost
  files:
  - tls.key=certs/tls.key
  - password=✂hunter2
- {name: flow, literals:✂ [a=b]}
namePrefx: shown
patches:
- patch: '[{"path": "/spec/a", "value": {"a": "shown"}}, {"value":✂ "b", "path": "/data/a"}]'
- path: my patch.yaml
- target: {name: db}
  patch: '[{"op": "add", "path": "/data/a", "value":✂ "b"}]'
- patch: |
    - op: add
      value:✂ b
    - op: remove
      path: /data/a
- patch: '[{"op": "add", "path": "/spec/a", "value": "shown"}]'
`,
	"settings.yaml": `kind: Deployment
spec:
  env:
  - name: DB_PASSWORD
    value:✂ hunter2
  - name: LOG
    value: shown
  - {name: API_KEY, value:✂ hunter2}
✂  - value: before its name
✂    name: TOKEN
  - value: shown
    name: MODE
  - name: PASSWORD_FILE
    value: shown
  token: shown elsewhere
  args: [--port=80, --client-secret✂=hunter2]
  substitute:
    CLIENT_SECRET:✂ hunter2
---
kind: ConfigMap
data:
  mode: shown
  password:✂ hunter2
  url: host user=web password✂=hunter2
  token: |
✂    hunter2
  app.ini: |
    mode: shown
    db.password✂ = hunter2
    export TOKEN✂=hunter2
    {"apiKey":✂ "hunter2"}
`,
	"secret.json": `{"kind": "Secret", "data": {
✂  "name": "b"
}}
`,
}

func TestOutline(t *testing.T) {
	for name, marked := range outlines {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			file := &File{Path: name, Text: []byte(strings.NewReplacer("✂", "", "\n", end).Replace(marked))}
			for i, line := range strings.Split(marked, "\n") {
				want, _, _ := strings.Cut(line, "✂")
				if got, _ := file.visible(int32(i + 1)); got != want {
					t.Errorf("%s:%d shows %q, and must show %q", name, i+1, got, want)
				}
			}
		}
	}
}

func BenchmarkOutline(b *testing.B) {
	file := &File{Path: "kustomization.yaml", Text: []byte(outlines["kustomization.yaml"] + outlines["secret.yaml"])}
	for b.Loop() {
		outline(file)
	}
}

// FuzzOutline checks that a value is hidden whatever text stands before its Secret.
func FuzzOutline(f *testing.F) {
	for name, text := range outlines {
		f.Add(name, text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		file := &File{Path: name, Text: []byte(text + "\nstringData:\n  name: hunter2")}
		if last := (Pos{File: file, Line: int32(file.Lines())}); !last.Hidden() {
			t.Error("the value is shown")
		}
	})
}
