package health

import (
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"

	"github.com/atoll-dev/atoll/internal/celguard"
)

const (
	// costLimit ends an evaluation after about a tenth of a second.
	costLimit    = 1_000_000
	keptPrograms = 1024
)

// Rules evaluates HealthRules. It is safe for concurrent use.
type Rules struct {
	programs    *lru.Cache
	environment func() (*cel.Env, error)
}

// NewRules returns an evaluator that keeps the programs which it compiled last.
func NewRules() *Rules {
	return &Rules{programs: lru.New(keptPrograms), environment: sync.OnceValues(newEnvironment)}
}

func newEnvironment() (*cel.Env, error) {
	environment, err := cel.NewEnv(cel.Variable("self", cel.DynType), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings())
	if err != nil {
		return nil, err
	}
	guards, err := celguard.Guards(environment)
	if err != nil {
		return nil, err
	}
	return environment.Extend(guards...)
}

// Validate returns what is wrong with a rule's expressions.
func (r *Rules) Validate(rule fleetv1.HealthRuleSpec) field.ErrorList {
	var mistakes field.ErrorList
	check := func(name, expression string, result *cel.Type) {
		if _, err := r.compile(expression, result); err != nil && expression != "" {
			mistakes = append(mistakes, field.Invalid(field.NewPath("spec", name), expression, err.Error()))
		}
	}
	check("healthy", rule.Healthy, cel.BoolType)
	check("message", rule.Message, cel.StringType)
	return mistakes
}

// Lack is the package's Lack, by a rule.
func (r *Rules) Lack(rule *fleetv1.HealthRule, content map[string]any) string {
	if object(content).unobserved() {
		return unobserved
	}
	healthy, err := r.evaluate(rule.Spec.Healthy, cel.BoolType, content)
	if healthy == true {
		return ""
	}
	if rule.Spec.Message != "" {
		message, _ := r.evaluate(rule.Spec.Message, cel.StringType, content)
		if text, _ := message.(string); text != "" {
			return text
		}
	}
	lack := "the health rule " + rule.Name + " does not hold"
	if err != nil {
		return because(lack, err.Error())
	}
	return lack
}

func (r *Rules) evaluate(expression string, result *cel.Type, content map[string]any) (any, error) {
	program, err := r.compile(expression, result)
	if err != nil {
		return nil, err
	}
	value, _, err := program.Eval(map[string]any{"self": content})
	if err != nil {
		return nil, err
	}
	if value.Type().TypeName() != result.TypeName() {
		return nil, fmt.Errorf("it gives a %s, not a %s", value.Type().TypeName(), result)
	}
	return value.Value(), nil
}

func (r *Rules) compile(expression string, result *cel.Type) (cel.Program, error) {
	key := [2]string{expression, result.String()}
	if program, kept := r.programs.Get(key); kept {
		return program.(cel.Program), nil
	}
	environment, err := r.environment()
	if err != nil {
		return nil, err
	}
	checked, issues := environment.Compile(expression)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	if gives := checked.OutputType(); !gives.IsExactType(result) && !gives.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must give a %s, not a %s", result, gives)
	}
	program, err := environment.Program(checked, cel.CostLimit(costLimit))
	if err == nil {
		r.programs.Add(key, program)
	}
	return program, err
}
