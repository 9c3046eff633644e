package apis

import (
	"strings"
	"testing"

	tenancyv1 "github.com/atoll-dev/atoll/api/tenancy/v1alpha1"
)

func FuzzAClaimGrantsOnlyTheVerbsThatItNames(f *testing.F) {
	for _, seed := range []string{"secrets=get,list", "a.b.io@hash=*", "secrets", "secrets=", "=get", "a=get=delete"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		claim, err := ParseClaim(text)
		if err == nil && (!strings.HasPrefix(text, claim.Resource) || !strings.HasSuffix(text, "="+strings.Join(claim.Verbs, ",")) || strings.Count(text, "=") != 1) {
			t.Errorf("%q is read as %+v", text, claim)
		}
	})
}

func FuzzAReferenceToAnExportOrATypeEndsInItsName(f *testing.F) {
	for _, seed := range []string{"name", "root:a:name", ":root:name", ":name", "root:", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		export, err := ParseExport(text)
		if err != nil {
			return
		}
		kind := tenancyv1.ParseTypeReference(text)
		for path, name := range map[string]string{export.Path: export.Name, kind.Path: kind.Name} {
			if strings.Contains(name, ":") || strings.TrimLeft(path+":"+name, ":") != strings.TrimLeft(text, ":") {
				t.Errorf("%q is read as %q in %q", text, name, path)
			}
		}
	})
}
