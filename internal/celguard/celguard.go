// Package celguard bounds the text that one call in a CEL expression can make. CEL charges for a call once it has
// returned, and replace, join and format can make the product of their arguments' sizes: a terabyte from one
// object. So these three measure first.
package celguard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
)

// longestText is more than any expression within its cost limit can go on to read.
const longestText = 16 << 20

// Guards returns options that put guards on the functions of an environment that has CEL's string extensions.
func Guards(env *cel.Env) ([]cel.EnvOption, error) {
	var options []cel.EnvOption
	for name, measure := range map[string]func([]ref.Val) int{"replace": replaced, "join": joined, "format": formatted} {
		function := env.Functions()[name]
		bindings, err := function.Bindings()
		if err != nil {
			return nil, err
		}
		if len(bindings) == 0 {
			return nil, errors.New("the CEL environment has no function " + name)
		}
		for _, overload := range function.OverloadDecls() {
			original := bindings[slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == overload.ID() })]
			guarded := cel.FunctionBinding(func(args ...ref.Val) ref.Val {
				if measure(args) > longestText {
					return types.NewErr("%s would make more than %d MiB of text", name, longestText>>20)
				}
				return call(original, args)
			})
			options = append(options, cel.Function(name, cel.MemberOverload(overload.ID(), overload.ArgTypes(), overload.ResultType(), guarded)))
		}
	}
	return options, nil
}

// GuardKubernetes guards the environment that upstream builds all others from: those of admission policies, match
// conditions and validation rules. It has no hook for that, but keeps one for the whole process, which is replaced
// in place. So this must come before the first request.
func GuardKubernetes() error { return guardKubernetes() }

var guardKubernetes = sync.OnceValue(func() error {
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	options, err := Guards(base.StoredExpressionsEnv())
	if err != nil {
		return err
	}
	guarded, err := base.Extend(environment.VersionedOptions{IntroducedVersion: version.MajorMinor(1, 0), EnvOptions: options})
	if err != nil {
		return fmt.Errorf("guarding CEL's functions: %w", err)
	}
	*base = *guarded
	return nil
})

func call(overload *functions.Overload, args []ref.Val) ref.Val {
	switch {
	case len(args) == 1 && overload.Unary != nil:
		return overload.Unary(args[0])
	case len(args) == 2 && overload.Binary != nil:
		return overload.Binary(args[0], args[1])
	default:
		return overload.Function(args...)
	}
}

func text(value ref.Val) string {
	s, _ := value.(types.String)
	return string(s)
}

func replaced(args []ref.Val) int {
	count := strings.Count(text(args[0]), text(args[1]))
	if len(args) == 4 {
		if most, _ := args[3].(types.Int); most >= 0 {
			count = min(count, int(most))
		}
	}
	return len(text(args[0])) + count*(len(text(args[2]))-len(text(args[1])))
}

func joined(args []ref.Val) int {
	separator := 0
	if len(args) == 2 {
		separator = len(text(args[1]))
	}
	return addLength(0, args[0], separator)
}

func formatted(args []ref.Val) int {
	length := addLength(len(text(args[0])), args[1], len(", "))
	// A clause such as %.9f pads its value to the precision.
	for _, clause := range strings.Split(text(args[0]), "%.")[1:] {
		var precision int
		_, _ = fmt.Sscanf(clause, "%9d", &precision) // Without digits there is no padding.
		length += max(precision, 0)
	}
	return length
}

// addLength adds the length of the text in a value to a sum, and stops early once that is too long.
func addLength(sum int, value ref.Val, perItem int) int {
	switch value := value.(type) {
	case types.String:
		return sum + len(value)
	case types.Bytes:
		return sum + len(value)
	case traits.Iterable:
		for items := value.Iterator(); sum <= longestText && items.HasNext() == types.True; {
			item := items.Next()
			sum = addLength(sum+max(perItem, 1), item, perItem)
			if fields, isMap := value.(traits.Mapper); isMap {
				sum = addLength(sum, fields.Get(item), perItem)
			}
		}
	}
	return sum
}
