package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

const introduction = `Atoll delivers a team's manifests from its workspace to many clusters. Apply them with kubectl or Helm, and
use this program for workspaces, clusters, and what has become of your objects. "atoll demo" shows it all.

Commands find the hub as kubectl does, and take all its connection flags, such as --token and --as.`

// topics are the headings of the list of commands.
var topics = []struct {
	title    string
	commands []string
}{
	{"Getting started:", []string{"demo", "login", "console", "doctor"}},
	{"Workspaces and what they have:", []string{"workspace", "cluster", "api", "credentials", "kubefed", "simulate"}},
	{"Following delivery:", []string{"status", "why", "diff", "rollout", "get", "logs"}},
	{"Running a hub:", []string{"serve", "admin-kubeconfig", "backup", "restore", "agent"}},
}

// arrangeHelp puts each of the root's commands under its topic.
func arrangeHelp(root *cobra.Command) {
	for _, topic := range topics {
		root.AddGroup(&cobra.Group{ID: topic.title, Title: topic.title})
		for _, cmd := range root.Commands() {
			if slices.Contains(topic.commands, cmd.Name()) {
				cmd.GroupID = topic.title
			}
		}
	}
}
