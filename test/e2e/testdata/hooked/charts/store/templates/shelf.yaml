apiVersion: store.example.com/v1
kind: Shelf
metadata: {name: top}
