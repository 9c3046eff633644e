package celguard

import (
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

func TestKubernetesFunctionsWorkAsBeforeAndRefuseToMakeTooMuch(t *testing.T) {
	if err := GuardKubernetes(); err != nil {
		t.Fatal(err)
	}
	envs := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	for expression, refused := range map[string]bool{
		`"a.b.c".replace(".", "--") == "a--b--c" && dyn("aa").replace("a", "b", 1) == "ba"`: false,
		`["a", "b"].join() == "ab" && dyn(["a", "b"]).join("-") == "a-b"`:                   false,
		`"%s %.2f".format([{"a": [1]}, 1.0]) == '{"a":[1]} 1.00'`:                           false,
		`long.replace("x", long, 2).size() == 14998`:                                        false,
		`long.replace("x", long) != ""`:                                                     true,
		`dyn(long).replace("", dyn(long), -1) != ""`:                                        true,
		`long.split("").join(long) != ""`:                                                   true,
		`long.split("").map(c, long).join() != ""`:                                          true,
		`"%s".format([{"a": long.split("").map(c, long)}]) != ""`:                           true,
	} {
		for _, base := range []*cel.Env{envs.NewExpressionsEnv(), envs.StoredExpressionsEnv()} {
			env, err := base.Extend(cel.Variable("long", cel.StringType))
			if err != nil {
				t.Fatal(err)
			}
			checked, issues := env.Compile(expression)
			if issues.Err() != nil {
				t.Fatal(issues.Err())
			}
			program, err := env.Program(checked)
			if err != nil {
				t.Fatal(err)
			}
			value, _, err := program.Eval(map[string]any{"long": strings.Repeat("x", 5000)})
			if refused && (err == nil || !strings.Contains(err.Error(), "more than 16 MiB")) || !refused && (err != nil || value.Value() != true) {
				t.Errorf("%s gives %v, %v", expression, value, err)
			}
		}
	}
}
