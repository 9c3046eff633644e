package members

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	clusterColumn   = "CLUSTER"
	namespaceColumn = "NAMESPACE"
	noValue         = "<none>"
)

// page is some rows of one kind, as one member prints them.
type page struct {
	cluster       string
	kind          schema.GroupKind
	withNamespace bool
	table         metav1.Table
}

// Tables returns a table for each kind that has rows, with its headings first.
func (l *Listing) Tables(wide bool) [][][]string {
	var kinds []schema.GroupKind
	byKind := map[schema.GroupKind][]page{}
	for _, p := range l.pages {
		if len(p.table.Rows) == 0 {
			continue
		}
		if byKind[p.kind] == nil {
			kinds = append(kinds, p.kind)
		}
		byKind[p.kind] = append(byKind[p.kind], p)
	}
	var tables [][][]string
	for _, kind := range kinds {
		prefix := ""
		if len(kinds) > 1 {
			prefix = strings.ToLower(kind.String()) + "/"
		}
		tables = append(tables, merge(byKind[kind], wide, prefix))
	}
	return tables
}

// column is a heading, and how many of a member's columns had it before: a kind may have its own "Cluster".
type column struct {
	heading string
	repeat  int
}

// merge matches columns by their headings, since members of different versions print different ones.
func merge(pages []page, wide bool, namePrefix string) [][]string {
	var columns []column
	var records []map[column]string
	for _, p := range pages {
		for _, row := range p.table.Rows {
			record := map[column]string{}
			p.cells(row, wide, namePrefix, func(heading, text string) {
				c := column{heading: heading}
				for _, taken := record[c]; taken; _, taken = record[c] {
					c.repeat++
				}
				if record[c] = text; !slices.Contains(columns, c) {
					columns = append(columns, c)
				}
			})
			records = append(records, record)
		}
	}
	rows := make([][]string, 1+len(records))
	for _, c := range columns {
		rows[0] = append(rows[0], c.heading)
		for i, record := range records {
			text, has := record[c]
			if !has {
				text = noValue
			}
			rows[1+i] = append(rows[1+i], text)
		}
	}
	return rows
}

func (p page) cells(row metav1.TableRow, wide bool, namePrefix string, add func(heading, text string)) {
	add(clusterColumn, p.cluster)
	var object metav1.PartialObjectMetadata
	if p.withNamespace && json.Unmarshal(row.Object.Raw, &object) == nil {
		add(namespaceColumn, object.Namespace)
	}
	for i, definition := range p.table.ColumnDefinitions {
		if definition.Priority > 0 && !wide {
			continue
		}
		text := noValue
		if i < len(row.Cells) && row.Cells[i] != nil {
			// A cell, such as an event's message, must not break its row.
			text = strings.Join(strings.Fields(fmt.Sprint(row.Cells[i])), " ")
		}
		if definition.Format == "name" {
			text = namePrefix + text
		}
		add(strings.ToUpper(definition.Name), text)
	}
}
