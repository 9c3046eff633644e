package main

var rolloutMeasures []measure
