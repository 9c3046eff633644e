apiVersion: v2
name: atoll
description: An Atoll hub, as one replica on a volume or as three on an etcd cluster
type: application
version: 0.1.0
home: https://github.com/atoll-dev/atoll
