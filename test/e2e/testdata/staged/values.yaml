image: app:1
verifier: verifier:1
