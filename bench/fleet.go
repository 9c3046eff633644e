package main

var fleetMeasures []measure
