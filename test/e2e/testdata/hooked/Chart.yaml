apiVersion: v2
name: hooked
description: A chart with a hook that Helm deletes, one that it leaves, and a subchart that it does not declare.
version: 0.1.0
