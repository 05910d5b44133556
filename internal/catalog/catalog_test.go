package catalog

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/knit/knit/internal/cache"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/remote"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/testkit"
)

func definitionOf(kind, version string) string {
	return fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
 "spec": {"group": "example.com", "names": {"kind": %q}, "versions": [{"name": %q, "served": true}]}}`, kind, version)
}

func open(t *testing.T, archive string, options remote.Options, locations ...string) *Catalog {
	t.Helper()
	top := load.FS(testkit.Files(archive), ".", "").Cwd()
	fetcher := remote.New(t.Context(), options)
	t.Cleanup(func() { _ = fetcher.Close() })
	var sources []Source
	for _, location := range locations {
		sources = append(sources, Source{Location: location, Dir: top})
	}
	c, err := New(t.Context(), top, sources, fetcher)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// where returns the place of what the sources say of a kind, or their error.
func where(c *Catalog, apiVersion, kind string) string {
	d, err := c.Named(schema.NewGVK(apiVersion, kind))
	if err != nil {
		return err.Error()
	}
	if d == nil {
		return "nowhere"
	}
	return d.At.Short()
}

func TestSourcesOnDisk(t *testing.T) {
	c := open(t, `-- old.yaml --
kind: List
items: [`+definitionOf("Wheel", "v1beta1")+`, `+definitionOf("Hub", "v1")+`]
-- schemas/example.com/wheel_v1.json --
{"type": "object"}
-- schemas/example.com/bell_v1.json --
{"type":
-- schemas/more/rims.yml --
kind: Other
---
`+definitionOf("Rim", "v1"), remote.Options{}, "old.yaml", "schemas")
	for _, row := range [][3]string{
		{"example.com/v1", "Hub", "old.yaml:3"},
		{"example.com/v1", "Wheel", "schemas/example.com/wheel_v1.json:1"},
		{"example.com/v2", "Wheel", "old.yaml:2"},
		{"example.com/v1", "Rim", "schemas/more/rims.yml:3"},
		{"example.com/v1", "Bell", "schemas/example.com/bell_v1.json:"},
		{"example.com/v1", "Spoke", "nowhere"},
		{"other.com/v1", "../example.com/Wheel", "nowhere"},
	} {
		if got := where(c, row[0], row[1]); !strings.HasPrefix(got, row[2]) {
			t.Errorf("%s %s is at %s, want %s", row[0], row[1], got, row[2])
		}
	}
}

func TestTheCheckoutPassesOverTemplatesAndHiddenFolders(t *testing.T) {
	wheel := definitionOf("Wheel", "v1")
	c := open(t, "-- .old/a.yaml --\n"+wheel+"\n-- chart/a.yaml --\n{{ if .Values.crds }}\n"+wheel+
		"\n-- crds/a.yaml --\n\ufeff"+strings.ReplaceAll(wheel, "\n", "\r\n"), remote.Options{})
	found := slices.Collect(c.InCheckout(Kind{Group: "example.com", Kind: "Wheel"}))
	if len(found) != 1 || found[0].At.Short() != "crds/a.yaml:1" {
		t.Errorf("found %v", found)
	}
}

func TestAnotherRevisionHasItsOwnDefinitionsOfChangedFiles(t *testing.T) {
	hub := "-- hub.yaml --\n" + definitionOf("Hub", "v1") + "\n"
	now := open(t, hub+"-- new.yaml --\n"+definitionOf("Rim", "v1")+"\n-- wheel.yaml --\n"+definitionOf("Wheel", "v2"), remote.Options{})
	top := load.FS(testkit.Files(hub+"-- wheel.yaml --\n"+definitionOf("Wheel", "v1")), ".", "").Cwd()
	then := now.At(top, []string{filepath.Join(top.Path, "new.yaml"), filepath.Join(top.Path, "wheel.yaml")})
	find := func(c *Catalog, kind string) []*Definition {
		return slices.Collect(c.InCheckout(Kind{Group: "example.com", Kind: kind}))
	}
	if wheels := find(then, "Wheel"); len(wheels) != 1 || !wheels[0].Serves("v1") || find(then, "Rim") != nil {
		t.Errorf("the earlier revision has the wheels %v and the rims %v", wheels, find(then, "Rim"))
	}
	if !find(now, "Wheel")[0].Serves("v2") || find(now, "Hub")[0] != find(then, "Hub")[0] {
		t.Error("the later revision has changed, or an unchanged file was parsed again")
	}
}

func TestAURLIsAskedOnceADay(t *testing.T) {
	var requests atomic.Int32
	var refuses atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch {
		case refuses.Load():
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/example.com/wheel_v1.json":
			fmt.Fprint(w, `{"type": "object"}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	online := remote.Options{CacheDir: t.TempDir()}
	offline := remote.Options{CacheDir: online.CacheDir, Offline: true}
	file := server.URL + "/example.com/wheel_v1.json"
	expect := func(options remote.Options, kind, want string, wantRequests int32) {
		t.Helper()
		got := where(open(t, "", options, server.URL+"/"+kubeconformLayout), "example.com/v1", kind)
		if asked := requests.Swap(0); !strings.Contains(got, want) || asked != wantRequests {
			t.Errorf("%s: got %q after %d requests, want %q after %d", kind, got, asked, want, wantRequests)
		}
	}
	expect(offline, "Wheel", "while offline", 0)
	expect(online, "Wheel", file, 1)
	expect(online, "Wheel", file, 0)
	expect(online, "Hub", "nowhere", 1)
	expect(offline, "Hub", "nowhere", 0)

	old := time.Now().Add(-2*maxAge).Format(time.RFC3339) + "\n" + `{"type": "object"}`
	open(t, "", online).fetcher.Cache().Put(t.Context(), cache.Schemas, file, []byte(old))
	refuses.Store(true)
	expect(offline, "Wheel", file, 0)
	expect(online, "Wheel", file, 1)
	expect(online, "Rim", "403", 1)
}
