package main

var statusMeasures []measure
