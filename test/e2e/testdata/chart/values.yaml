image: bakery:1
heat: 180
# Adds a ConfigMap, and a field to the definition of recipes.
seasonal: false
