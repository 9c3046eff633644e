package authn

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/token/tokenfile"
	"k8s.io/apiserver/pkg/authentication/user"
)

// TokenFile reads kube-apiserver's static token file, whose lines are token,user,uid,"group,group".
// Unlike upstream's reader, it refuses a line that could give a token to the wrong user.
func TokenFile(path string) (authenticator.Token, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the token file: %w", err)
	}
	defer file.Close()
	users, err := readTokens(transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator)))
	if err != nil {
		return nil, fmt.Errorf("token file %s: %w", path, err)
	}
	return authenticator.WrapAudienceAgnosticToken(Audiences(), tokenfile.New(users)), nil
}

func readTokens(text io.Reader) (map[string]*user.DefaultInfo, error) {
	reader := csv.NewReader(text)
	reader.FieldsPerRecord, reader.Comment, reader.TrimLeadingSpace = -1, '#', true
	users := map[string]*user.DefaultInfo{}
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return users, nil
		}
		if err != nil {
			return nil, err
		}
		if err := addUser(users, fields); err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func addUser(users map[string]*user.DefaultInfo, fields []string) error {
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	switch {
	case strings.Join(fields, "") == "", isHeader(fields):
		return nil
	case len(fields) < 3 || fields[0] == "" || fields[1] == "":
		return errors.New(`want token,user,uid separated by commas, and then optionally "group,group"`)
	case len(fields) > 4 && strings.Join(fields[4:], "") != "":
		return errors.New(`too many columns; put several groups in double quotes, as in "group,group"`)
	case users[fields[0]] != nil:
		return fmt.Errorf("this token already belongs to %s", users[fields[0]].Name)
	}
	u := &user.DefaultInfo{Name: fields[1], UID: fields[2]}
	for group := range strings.SplitSeq(strings.Join(fields[3:], ","), ",") {
		if group = strings.TrimSpace(group); group != "" {
			u.Groups = append(u.Groups, group)
		}
	}
	users[fields[0]] = u
	return nil
}

// isHeader recognises a row of column names, which would otherwise be a token that anyone can guess.
func isHeader(fields []string) bool {
	return len(fields) > 1 && strings.EqualFold(fields[0], "token") && slices.Contains([]string{"user", "username", "user name", "name"}, strings.ToLower(fields[1]))
}
