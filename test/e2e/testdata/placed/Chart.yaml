apiVersion: v2
name: placed
description: A chart that holds its own Placement, and an object that Helm alone would not wait for.
version: 0.1.0
