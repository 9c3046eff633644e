image: meshd:1
