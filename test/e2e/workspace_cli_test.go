package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// where returns the workspace in which kubectl finds itself.
func (s *shell) where(flags ...string) string {
	s.t.Helper()
	return s.kubectl(append([]string{"get", "logicalcluster", "cluster", "-o", `jsonpath={.metadata.annotations.kcp\.io/path}`}, flags...)...)
}

func TestUseMovesKubectlAlongPaths(t *testing.T) {
	t.Parallel()
	sh := newWorkspace(t)
	sh.atoll("workspace", "create", "org")
	equal(t, "create", sh.atoll("workspace", "create", "org:team"), "workspace "+sh.path+":org:team created")

	for _, step := range [][2]string{
		{"org:team", ":org:team"}, {"..", ":org"}, {"-", ":org:team"}, {"-", ":org"}, {".", ":org"},
		{sh.path, ""}, {":" + sh.path + ":org:team", ":org:team"}, {"..:..", ""},
	} {
		sh.atoll("workspace", "use", step[0])
		equal(t, "after use "+step[0], sh.where(), sh.path+step[1])
	}
	sh.atoll("workspace", "create", "shop", "--use")
	equal(t, "the current workspace", sh.atoll("workspace", "use"), sh.path+":shop")
}

func TestUseLeavesTheKubeconfigAloneIfItCannotEnter(t *testing.T) {
	t.Parallel()
	sh := newWorkspace(t)
	before := readFile(t, sh.kubeconfig)

	sh.tryAtoll("workspace", "use", "missing").fails(t, sh.path+":missing does not exist, or you have no access")
	sh.tryAtoll("workspace", "use", "-").fails(t, "no previous workspace")
	sh.tryAtoll("workspace", "use", "Shop").fails(t, `"Shop" is no workspace's name`)
	sh.as(outsider).tryAtoll("workspace", "use", ".").fails(t, sh.path+" does not exist, or you have no access")
	equal(t, "the kubeconfig", readFile(t, sh.kubeconfig), before)
}

func TestUseChangesOnlyItsContextInTheFileThatHoldsIt(t *testing.T) {
	t.Parallel()
	sh := newWorkspace(t)
	sh.atoll("workspace", "create", "shop")
	hubFile, err := clientcmd.LoadFromFile(sh.kubeconfig)
	must(t, err)
	context := hubFile.CurrentContext
	hubFile.Contexts["sibling"] = hubFile.Contexts[context].DeepCopy()
	must(t, clientcmd.WriteToFile(*hubFile, sh.kubeconfig))
	first := filepath.Join(t.TempDir(), "config")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "production",
		Contexts:       map[string]*clientcmdapi.Context{"production": {Cluster: "production"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"production": {Server: "https://127.0.0.1:1"}},
	}, first))
	both := &shell{t: t, kubeconfig: first + string(filepath.ListSeparator) + sh.kubeconfig}

	both.atoll("--context", context, "workspace", "use", "shop")

	equal(t, "the current context", both.where(), sh.path+":shop")
	equal(t, "a context that shared its cluster", both.where("--context", "sibling"), sh.path)
	equal(t, "the hub's file alone", both.where("--kubeconfig", sh.kubeconfig), sh.path+":shop")
	other, err := clientcmd.LoadFromFile(first)
	must(t, err)
	equal(t, "entries in the other file", len(other.Contexts)+len(other.Clusters), 2)
	equal(t, "the other file's server", other.Clusters["production"].Server, "https://127.0.0.1:1")
}

func TestListAndTreeShowWhatCreateMadeAndDeleteRemoved(t *testing.T) {
	t.Parallel()
	sh := newWorkspace(t)
	for _, path := range []string{"org", "org:a", "org:a:deep", "org:b", "solo"} {
		sh.atoll("workspace", "create", path)
	}
	sh.tryAtoll("workspace", "create", "org").fails(t, "already exists")
	sh.tryAtoll("workspace", "create", "nowhere:x").fails(t, sh.path+":nowhere does not exist")
	equal(t, "an existing one", sh.atoll("workspace", "create", "org", "--ignore-existing", "-o", "jsonpath={.status.phase}"), "Ready")

	contains(t, sh.atoll("workspace", "list"), "NAME", "org", "solo", "Ready", "/clusters/"+sh.path+":org")
	equal(t, "list", sh.atoll("workspace", "list", "org", "-o", "name"), "workspace.tenancy.kcp.io/a\nworkspace.tenancy.kcp.io/b")
	equal(t, "tree", sh.atoll("workspace", "tree"), sh.path+"\n├── org\n│   ├── a\n│   │   └── deep\n│   └── b\n└── solo")

	deletion := sh.tryAtoll("workspace", "delete", "org")
	deletion.succeeds(t)
	contains(t, deletion.stderr, sh.path+":org:a:deep")
	equal(t, "tree", sh.atoll("workspace", "tree"), sh.path+"\n└── solo")
	sh.tryAtoll("workspace", "delete", "org").fails(t, "not found")
	sh.atoll("workspace", "delete", "org", "--ignore-not-found")
	sh.tryAtoll("workspace", "delete", "root").fails(t, "cannot be created or deleted")
}

func TestOneCanLeaveAWorkspaceAfterDeletingIt(t *testing.T) {
	t.Parallel()
	parent := newWorkspace(t)
	sh := parent.child("brief")
	sh.atoll("workspace", "delete", ".")
	sh.tryAtoll("cluster", "list").fails(t, sh.path+" does not exist")
	sh.atoll("workspace", "use", "..")
	equal(t, "the current workspace", sh.where(), parent.path)
}

func TestCommandsRefuseAServerThatIsNotAtoll(t *testing.T) {
	t.Parallel()
	member := euMember(t)
	production := onMember(t, member)
	before := readFile(t, member.Kubeconfig)
	for _, command := range []string{
		"workspace create shop", "workspace use root", "workspace list", "workspace tree", "workspace delete shop",
		"cluster list", "cluster unjoin eu-1 --force", "cluster join eu-1 --member-kubeconfig " + member.Kubeconfig,
	} {
		production.tryAtoll(strings.Fields(command)...).fails(t, member.URL+" is not an Atoll hub")
	}
	equal(t, "the kubeconfig", readFile(t, member.Kubeconfig), before)
}

func TestAMistypedCommandFailsAndSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	must(t, theRig.Programs.TouchSources())
	sh := &shell{t: t, kubeconfig: filepath.Join(t.TempDir(), "none")}
	for command, want := range map[string]string{
		"workspace list":        "no kubeconfig names a hub",
		"workspace lsit":        `did you mean "atoll workspace list"`,
		"frobnicate":            `unknown command "frobnicate"`,
		"workspace create":      "missing argument",
		"cluster list extra":    `unexpected argument "extra"`,
		"cluster list -o xml":   `"xml"`,
		"cluster list --colour": "unknown flag: --colour",
		"cluster join eu-1":     "--member-kubeconfig is required",
		"cluster join eu-1 --member-kubeconfig none --label eu": "is not KEY=VALUE",
	} {
		sh.tryAtoll(strings.Fields(command)...).fails(t, want)
	}
	contains(t, sh.atoll("version"), "atoll ", "Kubernetes v1.")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
