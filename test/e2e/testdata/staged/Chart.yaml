apiVersion: v2
name: staged
version: 1.0.0
