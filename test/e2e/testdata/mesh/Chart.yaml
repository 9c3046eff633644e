apiVersion: v2
name: mesh
description: A chart in the shape of a service mesh's, with definitions, their instances, roles, webhooks and hooks.
version: 0.1.0
