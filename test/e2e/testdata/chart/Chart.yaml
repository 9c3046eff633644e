apiVersion: v2
name: bakery
description: A chart with CRDs in both places where charts keep them, and an instance.
version: 1.0.0
kubeVersion: ">=1.30.0"
