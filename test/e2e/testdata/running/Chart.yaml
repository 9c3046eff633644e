apiVersion: v2
name: running
description: An app that runs on a member before Atoll adopts it.
version: 0.1.0
