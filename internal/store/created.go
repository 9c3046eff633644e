package store

// Created returns the revision at which the object was created. Unlike its timestamp, that orders any two.
func (o *Object) Created() int64 { return o.created }
