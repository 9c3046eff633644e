apiVersion: v2
name: waited
description: One workload of each kind that Helm waits for, and a hook.
version: 0.1.0
